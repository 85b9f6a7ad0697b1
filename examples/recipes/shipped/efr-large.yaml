# The larger trigger model.
model: HuggingFaceTB/SmolLM2-360M-Instruct
model_revision: a10cc1512eabd3dde888204e902eca88bddb4951
system_prompt: Find triggers.  # in place of the template's own, which is 12 tokens longer
says_still: true
both_orders: true
lora_rank: 16
lora_layer_share: 0.5

corpora: {real: 1, written: 1, languages: 1}
validation_corpora: [real]
fade_share: 0.15
held_back_share: 0.1
num_train_epochs: 1

learning_rate: 5.0e-4
later_stage_learning_rate_factor: 0.3
batch_tokens: 1000
int8_base: true
compile_layers: true
half_weights: true
output_dir: runs/efr-large

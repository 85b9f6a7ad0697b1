# The shipped trigger model.
model: HuggingFaceTB/SmolLM2-135M-Instruct
model_revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
system_prompt: Find triggers.  # in place of the template's own, which is 12 tokens longer
corpora: {real: 2, written: 1, languages: 1}
validation_corpora: [real, written]
fade_share: 0.15
held_back_share: 0.2
lora_rank: 16
lora_layer_share: 0.8
learning_rate: 5.0e-4
num_train_epochs: 1.25
batch_tokens: 1000
later_stage_learning_rate_factor: 0.3
half_weights: true
output_dir: runs/efr-base

# The GAVx paper's five epochs at batch 8, on an open model in place of GPT-3.5, for an 80 GB GPU. Not run.
# Qwen2.5-7B-Instruct is Apache-2.0, ungated and multilingual, and its chat template has no thinking block.
model: Qwen/Qwen2.5-7B-Instruct
corpus: ediref-english
base_dtype: bfloat16  # add `quantize_bits: 4` for QLoRA on a smaller GPU
lora_rank: 16
layout: paper
window_turns: 10
max_turn_tokens: 96
learning_rate: 1.0e-4
num_train_epochs: 5
batch_tokens: 0
per_device_train_batch_size: 8
prompt_loss_weight: 0.01  # the paper does not give its value
save_steps: 250
output_dir: runs/efr-7b-gpu

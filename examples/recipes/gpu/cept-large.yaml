# All weights of roberta-large, for a GPU. Not run.
model: FacebookAI/roberta-large
template: one_pass_short
lora_rank: 0
corpus: meld
repeats: 2
corpora: {goemotions: 1, written: 1, real: 1}
plain_text_share: 0.1
num_train_epochs: 3
learning_rate: 1.0e-5
batch_tokens: 1024
per_device_eval_batch_size: 32
load_best_model_at_end: true
output_dir: runs/cept-large-gpu

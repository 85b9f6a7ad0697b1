# The shipped `ediref`: the GAVx paper's layout, on its benchmark.
model: HuggingFaceTB/SmolLM2-135M-Instruct
model_revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
system_prompt: Find triggers.  # in place of the template's own, which is 12 tokens longer
layout: paper
window_turns: 5
max_turn_tokens: 40
corpus: ediref-english
max_triggers: 3  # longer runs of triggers are common in the training split alone
learning_rate: 5.0e-4
num_train_epochs: 2
batch_tokens: 1100
later_stage_instances: 900
later_stage_learning_rate_factor: 0.3
half_weights: true
output_dir: runs/efr-ediref

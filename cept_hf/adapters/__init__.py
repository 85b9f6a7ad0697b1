"""A PEFT adapter over a base model, which both halves build on."""

"""Train a trigger model through GAVx's three stages, on one device or several.

    accelerate launch examples/train_efr.py [RECIPE.yaml] --train-file FILE --output-dir DIR

In place of --train-file, give --corpus NAME or --dataset HUB_ID. These are the steps of `efr train`; copy the
script to change one.
"""

from transformers import set_seed

from efr_hf import load_conversations, load_model, parse_arguments, train_stages


def main() -> None:
    model_args, data_args, stage_args, training_args = parse_arguments()

    # Lists of {"id", "turns"}. Every turn has an "emotion", and a flip's turn has "triggers".
    training, validation = load_conversations(data_args, training_args.seed)
    training_args.data_names = data_args.public_names()

    set_seed(training_args.seed)
    model, tokenizer = load_model(model_args, training_args)

    # Saves the model and its card; pushes them under --push-to-hub.
    trainer = train_stages(model, tokenizer, training, validation, training_args, stage_args)
    trainer.log_metrics("validation", trainer.final_scores)


if __name__ == "__main__":
    main()

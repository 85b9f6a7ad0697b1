"""Train a trigger model through GAVx's three stages, on one device or several.

    accelerate launch examples/train_efr.py [RECIPE.yaml] --train-file FILE --output-dir DIR

In place of --train-file, give --corpus NAME or --dataset HUB_ID. It takes every setting of `efr train`.
"""

import efr_hf


def main() -> None:
    model_args, data_args, stage_args, training_args = efr_hf.parse_arguments()

    # Saves the model and its card, and pushes them under --push-to-hub.
    scores = efr_hf.train(model_args, data_args, stage_args, training_args)

    if training_args.process_index == 0:
        print(scores)


if __name__ == "__main__":
    main()

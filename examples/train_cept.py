"""Fine-tune CEPT, on one device or several.

    accelerate launch examples/train_cept.py [RECIPE.yaml] --train-file FILE --output-dir DIR

In place of --train-file, give --corpus NAME or --dataset HUB_ID. It takes every setting of `cept train`.
"""

import cept_hf


def main() -> None:
    model_args, data_args, mix_args, training_args = cept_hf.parse_arguments()

    # Saves the model and its card, and pushes them under --push-to-hub.
    reports = cept_hf.train(model_args, data_args, mix_args, training_args)

    if training_args.process_index == 0:
        for source, report in reports.items():
            print(source, report["scores"])


if __name__ == "__main__":
    main()

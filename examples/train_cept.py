"""Fine-tune CEPT, on one device or several.

    accelerate launch examples/train_cept.py [RECIPE.yaml] --train-file FILE --output-dir DIR

In place of --train-file, give --corpus NAME or --dataset HUB_ID. These are the steps of `cept train`; copy the
script to change one.
"""

from transformers import set_seed

from cept_hf import CeptTrainer
from cept_hf.training.output_folder import check_output_dir, last_checkpoint
from cept_hf.training.run import load_conversations, parse_arguments, settle_defaults
from cept_hf.training.starting_point import load_model
from cept_hf.training.validation import calibrate, validation_scores


def main() -> None:
    model_args, data_args, mix_args, training_args = parse_arguments()
    check_output_dir(training_args)

    # Lists of {"id", "turns"}, whose turns have a "speaker", a "text" and an "emotion".
    training, validation, labels = load_conversations(data_args, mix_args, training_args.seed)

    set_seed(training_args.seed)
    model, processor = load_model(model_args, labels)
    settle_defaults(training_args, model, training, data_args)
    held_out = [conversation for own in validation.values() for conversation in own]

    trainer = CeptTrainer(
        model, training_args, processing_class=processor, train_dataset=training, eval_dataset=held_out
    )
    trainer.train(resume_from_checkpoint=last_checkpoint(training_args))

    scores = validation_scores(calibrate(trainer, validation, mix_args.fit_neutral_bias))
    trainer.log_metrics("validation", scores)
    trainer.finish(scores)  # saves the model and its card; pushes them under --push-to-hub


if __name__ == "__main__":
    main()

"""Fine-tune CEPT, on one device or several.

    accelerate launch examples/train_cept.py [RECIPE.yaml] --train-file FILE --output-dir DIR

In place of --train-file, give --corpus NAME or --dataset HUB_ID. These are the steps of `cept train`; copy the
script to change one.
"""

from transformers import set_seed

import cept_hf


def main() -> None:
    model_args, data_args, mix_args, args = cept_hf.parse_arguments()

    # Lists of {"id", "turns"}, whose turns have a "speaker", a "text" and an "emotion"; for validation, one a source.
    training, validation, labels = cept_hf.load_conversations(data_args, mix_args, args.seed)
    held_out = [conversation for own in validation.values() for conversation in own]

    set_seed(args.seed)
    model, processor = cept_hf.load_model(model_args, labels)
    cept_hf.settle_defaults(args, model, training, data_args)

    # Locks the folder, and refuses to resume a run that had other data or settings.
    with cept_hf.training_run(args, model, training_data=training, validation_data=held_out):
        training = cept_hf.with_teacher_labels(training, mix_args, args)
        trainer = cept_hf.CeptTrainer(
            model, args, processing_class=processor, train_dataset=training, eval_dataset=held_out
        )
        trainer.train(resume_from_checkpoint=cept_hf.last_checkpoint(args))

        scores = cept_hf.validation_scores(cept_hf.calibrate(trainer, validation, mix_args.fit_neutral_bias))
        trainer.log_metrics("validation", scores)
        trainer.finish(scores)  # saves the model and its card; pushes them under --push-to-hub


if __name__ == "__main__":
    main()

"""How our trainers save a model, write its card and push it to the Hub."""

import json
import logging
import shutil
import tempfile
from collections.abc import Mapping
from concurrent.futures import Future
from pathlib import Path

import torch
from huggingface_hub import CommitInfo, ModelCard, run_as_future, upload_folder
from transformers import Trainer
from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR, HubStrategy
from transformers.utils import PushInProgress

from ..adapters.stored_weights import Weights, copy_model_files
from .arguments import AdapterTrainingArguments
from .model_card import PRIVATE, CorpusScores, model_card, save_card
from .output_folder import LAST_CHECKPOINT, SCORES_NAME, copy_fingerprint

logger = logging.getLogger(__name__)


class SavingTrainer(Trainer):
    """A `Trainer` that pushes the model's own files alone.

    The stock one uploads all of `output_dir`, where the user's conversations may lie. This one uploads a new folder,
    into which it has copied the config and weights, and written the processor and the card.
    """

    args: AdapterTrainingArguments
    push_in_progress: PushInProgress | None  # type: ignore[assignment]
    final_scores: Mapping[str, float] | None = None
    _card_scores: CorpusScores = ()

    def finish(self, scores: Mapping[str, float], by_corpus: CorpusScores = ()) -> None:
        """Write the model, its card and its validation scores, and push if the arguments say so.

        Args:
            scores: what `scores.json` holds.
            by_corpus: what the card shows. By default it shows `scores`, and names no corpus.
        """
        self.final_scores, self._card_scores = scores, by_corpus or [(PRIVATE, scores)]
        self.create_model_card()
        self.save_model()
        if self.args.should_save:  # last, since it marks the run as finished
            (self.args.output_folder / SCORES_NAME).write_text(json.dumps(scores, indent=2) + "\n")
        self.accelerator.wait_for_everyone()

    def _save(self, output_dir: str | None = None, state_dict: Weights | None = None) -> None:
        """Save the weights that Trainer has gathered, and no pickle. Checkpoints keep their full precision."""
        if self.args.should_save:
            folder = Path(output_dir or self.args.output_folder)
            half = self.args.half_weights and not folder.name.startswith(f"{PREFIX_CHECKPOINT_DIR}-")
            model = self.accelerator.unwrap_model(self.model, keep_torch_compile=False)
            model.save_pretrained(folder, state_dict=state_dict, adapter_dtype=torch.float16 if half else None)
            if self.processing_class is not None:
                self.processing_class.save_pretrained(folder)

    def create_model_card(self, *args: object, **kwargs: object) -> None:
        if self.is_world_process_zero():
            save_card(self._card(), self.args.output_folder)

    def _card(self) -> ModelCard:
        evaluations = [entry for entry in self.state.log_history if "eval_loss" in entry] or [{}]
        latest = {key.removeprefix("eval_"): value for key, value in evaluations[-1].items() if "f1" in key}
        location = self.hub_model_id or self.args.hub_model_id or self.args.output_folder.as_posix()
        model = self.accelerator.unwrap_model(self.model)
        return model_card(model, self.args, self._card_scores or [(PRIVATE, latest)], location)

    def push_to_hub(  # type: ignore[override]
        self,
        commit_message: str | None = "End of training",
        blocking: bool = True,
        token: str | None = None,
        revision: str | None = None,
        private: bool | None = None,
        **card_options: object,
    ) -> CommitInfo | Future[CommitInfo] | None:
        """Save the model, and upload it with its processor and card. The arguments are those of `Trainer`'s."""
        self.callback_handler.on_push_begin(self.args, self.state, self.control)
        if self.hub_model_id is None:
            self.init_hf_repo(token=token, private=private)
        self.save_model(_internal_call=True)
        if not self.is_world_process_zero():
            return None
        self.create_model_card()
        upload = self._start_upload(self._gather_model(self.args.output_folder), commit_message, token, revision)
        return upload.result() if blocking else upload

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        """Upload in the background. As in `Trainer`, a save is not pushed while the last push is still running."""
        if not self.is_world_process_zero() or self.args.hub_strategy == HubStrategy.END:
            return
        if self.push_in_progress and not self.push_in_progress.is_done() and not self.args.hub_always_push:
            return
        self.callback_handler.on_push_begin(self.args, self.state, self.control)
        repository = self._gather_model(Path(checkpoint_folder))
        if self.args.hub_strategy != HubStrategy.EVERY_SAVE:
            self._gather_for_resuming(Path(checkpoint_folder), repository)
        upload = self._start_upload(repository, f"Training in progress, step {self.state.global_step}")
        upload.add_done_callback(_warn_if_failed)
        # Uploads run in order, so this one ends last.
        self.push_in_progress = PushInProgress([upload])  # type: ignore[arg-type]

    def _gather_model(self, saved: Path) -> Path:
        """A new folder that holds the model in `saved`, and nothing else of that folder."""
        repository = Path(tempfile.mkdtemp(prefix="_upload-", dir=self.args.output_folder))
        copy_model_files(saved, repository)
        if self.processing_class is not None:
            self.processing_class.save_pretrained(repository)
        save_card(self._card(), repository)
        return repository

    def _gather_for_resuming(self, checkpoint: Path, repository: Path) -> None:
        name = LAST_CHECKPOINT if self.args.hub_strategy == HubStrategy.CHECKPOINT else checkpoint.name
        shutil.copytree(checkpoint, repository / name)
        copy_fingerprint(self.args.output_folder, repository)

    def _start_upload(
        self, repository: Path, message: str | None, token: str | None = None, revision: str | None = None
    ) -> Future[CommitInfo]:
        def upload() -> CommitInfo:
            try:
                return upload_folder(
                    repo_id=str(self.hub_model_id),
                    folder_path=repository,
                    commit_message=message,
                    token=token or self.args.hub_token,
                    revision=revision or self.args.hub_revision,
                )
            finally:
                shutil.rmtree(repository)

        return run_as_future(upload)


def _warn_if_failed(upload: Future[CommitInfo]) -> None:
    if error := upload.exception():
        logger.warning("A push to the Hub failed, and training goes on: %s", error)

import onnxruntime
import pytest
import tiny


@pytest.mark.parametrize(("kind", "prompt"), [("roberta", {}), ("bert", {"future_turns": 0})])
def test_onnx_gives_torchs_scores_on_other_shapes_than_it_was_exported_with(command, backbone, kind, prompt):
    model, processor = tiny.emotion_model(backbone(kind), **prompt)
    model.set_further_labels({"signal": ["leaving", "none"]}, processor)
    for part in (model, processor):
        part.save_pretrained("model")
    done = command("cept", "export", "model", "exported", "--onnx")
    assert done.status == 0, done.err
    session = onnxruntime.InferenceSession("exported/model.onnx")
    for conversations in (tiny.CALL[:1], [tiny.CALL, tiny.CALL[:2], tiny.CALL * 3]):
        inputs = processor(conversations)
        outputs, expected = session.run(None, {name: x.numpy() for name, x in inputs.items()}), model(**inputs)
        for scores, torch_scores in zip(outputs, expected.values(), strict=True):
            assert scores == pytest.approx(torch_scores.detach().numpy(), abs=1e-4)

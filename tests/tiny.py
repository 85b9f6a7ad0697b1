"""Tiny random models, and made-up conversations whose labels follow from their words."""

import random
from pathlib import Path

import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from cept_hf import CeptForConversationEmotion, CeptProcessor
from efr_hf import EfrForTriggers

ROOT = Path(__file__).parent.parent
FORMATS = ROOT / "examples" / "data" / "formats"
PHRASES = {"anger": "I hate this", "joy": "I love this", "neutral": "It is a table"}
CALL = [
    {"speaker": "Ann", "text": "It is a table"},
    {"speaker": "Bob", "text": "I love this"},
    {"speaker": "Ann", "text": "I hate this"},
    {"speaker": "Bob", "text": "It is a table, no?"},
    {"speaker": "Ann", "text": "I love this"},
]

_WORDS = (
    " ".join(PHRASES.values()) + " A B C D yes no right wrong anger joy neutral own felt at then The emotion is: "
    "Triggers Which turns took from to Some of may be Try again Check it and retry until satisfied That user assistant"
)
_CHAT = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_SIZE = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}
_NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}


def byte_tokenizer():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "<|im_start|>", "<|im_end|>"]
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(special_tokens=special, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator([f" {_WORDS}"], trainer)
    names = {
        "cls_token": "<s>",
        "pad_token": "<pad>",
        "sep_token": "</s>",
        "unk_token": "<unk>",
        "mask_token": "<mask>",
    }
    return hf.PreTrainedTokenizerFast(tokenizer_object=tokenizer, model_max_length=512, **names)


def save_backbone(kind, folder, **settings):
    torch.manual_seed(0)
    tokenizer = byte_tokenizer()
    if kind == "bert":
        letters = "abcdefghijklmnopqrstuvwxyz"
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{x}" for x in letters), *":.,?_"]
        tokenizer = hf.BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)})
    size = {**_SIZE, "vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id, "initializer_range": 0.2}
    size |= settings
    marks = {"bos_token_id": 0, "eos_token_id": 2}
    if kind in ("llama", "lfm2"):
        tokenizer.chat_template = _CHAT
        layers = {"layer_types": ["conv", "full_attention"]} if kind == "lfm2" else {}
        config = hf.AutoConfig.for_model(
            kind, **size, **marks, **layers, num_key_value_heads=1, tie_word_embeddings=True
        )
        model = hf.AutoModelForCausalLM.from_config(config)
    elif kind == "modernbert":
        config = hf.ModernBertConfig(**size, **marks, cls_token_id=0, sep_token_id=2)
        model = hf.AutoModelForMaskedLM.from_config(config)
    else:
        config = hf.AutoConfig.for_model(kind, **size, **_NO_DROPOUT, max_position_embeddings=514)
        model = hf.AutoModelForMaskedLM.from_config(config)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def with_random_lora(model):
    """A fresh adapter adds nothing, so losing it would go unseen."""
    for name, parameter in model.named_parameters():
        if "lora_B" in name or name == "class_bias":
            torch.nn.init.normal_(parameter, std=0.1)
    return model.eval()


def emotion_model(backbone, lora_rank=2, **prompt):
    torch.manual_seed(0)
    processor = CeptProcessor.from_backbone(backbone, **prompt)
    words = {label: [label] for label in PHRASES} | {"joy": ["joy", "love this"]}
    model = CeptForConversationEmotion.from_backbone(backbone, processor, PHRASES, words, lora_rank)
    return with_random_lora(model), processor


def trigger_model(backbone):
    torch.manual_seed(0)
    model = EfrForTriggers.from_backbone(backbone, lora_rank=2, stages=3)
    return with_random_lora(model), hf.AutoTokenizer.from_pretrained(backbone)


def conversations(count, seed=0, turns=(3, 7), labelled=True):
    """With `labelled`, each flip's trigger is the turn before it."""
    chance = random.Random(seed)
    made = []
    for number in range(count):
        labels = [chance.choice(list(PHRASES)) for _ in range(chance.randint(*turns))]
        own = [{"speaker": ["Ann", "Bob"][i % 2], "text": PHRASES[label]} for i, label in enumerate(labels)]
        for i, label in enumerate(labels if labelled else []):
            own[i] |= {"emotion": label, "triggers": [i - 1] if i > 1 and labels[i - 2] != label else None}
        made.append({"id": f"c{number}", "turns": own})
    return made

"""Trains the head that tells a drawn signature from a written one."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
from safetensors import safe_open
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from rollmark.camera.photos import read_photo
from rollmark.models.handwriting.drawn import DrawnHead, Looks
from rollmark.models.handwriting.encoders import SIGLIP, WEIGHTS_FILE
from rollmark.models.handwriting.transformer_to_onnx import Graph, siglip_layers
from rollmark.models.signature.image import clean
from training.datasets import people

# How many signers of each set, and how many of each one's signatures and forgeries.
CHOSEN = {
    "cedar": (37, 5),
    "bhsig-bengali": (20, 2),
    "bhsig-hindi": (20, 2),
    "sigcomp2009-nfi": (13, 2),
    "sigcomp2009-nisdcc": (12, 1),
}
PROMPTS = [  # pairs: written, then drawn
    "a fluent, natural handwritten signature",
    "a shaky, hesitant forged signature",
    "a signature written quickly with smooth sweeping strokes",
    "a signature drawn slowly with trembling lines",
    "a genuine autograph",
    "a traced imitation of an autograph",
    "confident cursive handwriting",
    "a careful, childlike drawing of letters",
]
END_TOKEN = 1  # SigLIP pads with it, and reads the last of 64 places
FEATURES = {
    "prompts": slice(len(PROMPTS)),
    "tremor cues": slice(len(PROMPTS), -768),
    "embedding": slice(-768, None),
    "all": slice(None),
}
EMBEDDING_WEIGHT = 0.25  # its 768 numbers would otherwise drown the cues


@dataclass(frozen=True, slots=True)
class Signed:
    dataset: str
    signer: str
    genuine: bool
    looks: Looks


def read_signatures(data: Path) -> list[Signed]:
    signed = []
    for name, (signers, each) in CHOSEN.items():
        everyone = people(data, f"signatures-offline.{name}").items()
        forged = [(s, files) for s, files in everyone if any("forged" in f.name for f in files)]
        for signer, files in forged[:signers]:
            for kind in ("genuine", "forged"):
                theirs = [file for file in files if kind in file.name]
                for file in theirs[:: max(1, len(theirs) // each)][:each]:
                    looks = Looks.of(clean(read_photo(file)))
                    signed.append(Signed(name, f"{name}/{signer}", kind == "genuine", looks))
    return signed


def embed_prompts() -> np.ndarray:
    """Through SigLIP's text encoder, which Rollmark then never needs at run time."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(SIGLIP.download("tokenizer.json"))).compile()
    with safe_open(SIGLIP.download(WEIGHTS_FILE), "np") as file:
        graph = Graph(lambda name: file.get_tensor(f"text_model.{name}"), heads=12)
        places = graph.tensors("embeddings.position_embedding.weight")
        x = graph.norm(siglip_layers(graph, graph.op("Add", "input", places)), "final_layer_norm")
        model = graph.model(graph.linear(x, "head")).SerializeToString()
        words = graph.tensors("embeddings.token_embedding.weight")
    encoder = onnxruntime.InferenceSession(model)
    padded = ([*tokenizer.encode(prompt).ids, *[END_TOKEN] * 64][:64] for prompt in PROMPTS)
    tokens = (words[ids] for ids in padded)
    embeddings = np.array([encoder.run(None, {"input": given})[0][-1] for given in tokens])
    return embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)


def fit_head(signed: list[Signed], prompts: np.ndarray, used: slice = slice(None)) -> DrawnHead:
    """`used` picks the features. The output is calibrated on signers left out in turn."""
    features = np.array([DrawnHead(prompts, prompts[0]).features(s.looks) for s in signed])
    genuine, signers = [s.genuine for s in signed], [s.signer for s in signed]
    mean, gains = features.mean(axis=0), np.zeros(features.shape[1])
    gains[used] = 1 / features.std(axis=0)[used]
    gains[-prompts.shape[1] :] *= EMBEDDING_WEIGHT
    scaled = (features - mean) * gains
    head = LogisticRegression(C=0.03, max_iter=500)
    unseen = cross_val_predict(
        head, scaled, genuine, groups=signers, cv=GroupKFold(4), method="decision_function"
    )
    slope = LogisticRegression(fit_intercept=False).fit(unseen[:, None], genuine).coef_[0, 0]
    weights = slope * head.fit(scaled, genuine).coef_[0] * gains
    return DrawnHead(prompts, np.r_[weights, slope * head.intercept_ - weights @ mean])


def unseen_llrs(signed: list[Signed], prompts: np.ndarray, used: slice = slice(None)) -> np.ndarray:
    """Each signature's score from a head that never saw its signer."""
    llrs = np.zeros(len(signed))
    for seen, unseen in GroupKFold(5).split(signed, groups=[s.signer for s in signed]):
        head = fit_head([signed[n] for n in seen], prompts, used)
        llrs[unseen] = [head.llr(signed[n].looks) for n in unseen]
    return llrs

"""The convolutional semantic network of Shen et al., "A latent semantic model with convolutional-pooling
structure for information retrieval" (2014). JAX trains it; NumPy is enough to run it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from surveyrisk.config.ranker import NetworkSettings
from surveyrisk.targeting.ranking.tokens import Words, build_vocabulary, hash_trigrams

WINDOW_SIZE = 3
PREDICTION_BATCH_SIZE = 256
SOFTMAX_SCALE = 10.0
"""Cosines are multiplied by this before the softmax, which could otherwise never approach 0 or 1."""


@dataclass(frozen=True)
class Network:
    weights: dict[str, np.ndarray]
    max_words: int
    """Texts are truncated to this many words."""

    def compute_cosines(self, queries: Sequence[Words], texts: Sequence[Words]) -> np.ndarray:
        """Return the cosine of each text (rows) with each query (columns) in the semantic space."""
        return self._embed_texts(texts) @ self._embed_texts(queries).T

    def _embed_texts(self, texts: Sequence[Words]) -> np.ndarray:
        word_trigrams, tokens = _encode_texts(texts, self.max_words, len(self.weights["trigrams"]))
        vectors = word_trigrams @ self.weights["trigrams"]
        batches = np.array_split(tokens, len(tokens) // PREDICTION_BATCH_SIZE + 1)
        return np.vstack([_embed_tokens(np, self.weights, vectors, batch) for batch in batches])


def train_network(
    queries: Sequence[Words],
    texts: Sequence[Words],
    relevant: np.ndarray,
    settings: NetworkSettings,
    seed: int,
) -> Network:
    """Return a network trained with Adam to maximise the softmax probability of each text's relevant queries.

    `relevant` is a boolean (texts x queries) matrix.
    """
    import jax
    import jax.numpy as jnp
    import optax

    rng = np.random.default_rng(seed)
    word_trigrams, tokens = _encode_texts([*queries, *texts], settings.lead, settings.buckets)
    query_tokens, text_tokens = tokens[: len(queries), : max(map(len, queries))], tokens[len(queries) :]
    trigram_entries = word_trigrams.tocoo()
    optimizer = optax.adam(settings.rate, b1=0.9, b2=0.999, eps=1e-8)

    def compute_loss(weights: Any, trigram_values: Any, query_batch: Any, batch: Any, target: Any) -> Any:
        parts = weights["trigrams"][trigram_entries.col] * trigram_values[:, None]
        vectors = jax.ops.segment_sum(
            parts, trigram_entries.row, trigram_entries.shape[0], indices_are_sorted=True
        )
        cosine = (
            _embed_tokens(jnp, weights, vectors, batch) @ _embed_tokens(jnp, weights, vectors, query_batch).T
        )
        return -(target * jax.nn.log_softmax(SOFTMAX_SCALE * cosine)).sum(axis=1).mean()

    @jax.jit
    def update_weights(weights: Any, state: Any, *batch: Any) -> Any:
        updates, state = optimizer.update(jax.grad(compute_loss)(weights, *batch), state)
        return optax.apply_updates(weights, updates), state

    def apply_dropout(values: np.ndarray) -> np.ndarray:
        return values * (rng.random(values.shape) > settings.dropout)

    # Rare diseases are oversampled, or the network would learn only the two or three most common.
    sampling_weights = relevant @ np.maximum(relevant.sum(axis=0), 1) ** -0.5
    target = (relevant / np.maximum(relevant.sum(axis=1, keepdims=True), 1)).astype(np.float32)
    weights = _initialize_weights(settings, rng)
    state = optimizer.init(weights)
    for _ in range(settings.steps):
        batch_indices = rng.choice(
            len(text_tokens), settings.batch, p=sampling_weights / sampling_weights.sum()
        )
        inputs = (
            apply_dropout(trigram_entries.data),
            apply_dropout(query_tokens),
            apply_dropout(text_tokens[batch_indices]),
        )
        weights, state = update_weights(weights, state, *inputs, target[batch_indices])
    return Network({name: np.asarray(value) for name, value in weights.items()}, settings.lead)


def _encode_texts(
    texts: Sequence[Words], max_words: int, bucket_count: int
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Return the hashed trigrams of each distinct word, and each text as indices of those words. Index 0 is
    padding.
    """
    vocabulary = build_vocabulary([[""], *(text[:max_words] for text in texts)])
    tokens = np.zeros((len(texts), min(max_words, max([1, *map(len, texts)]))), np.int32)
    for row, text in zip(tokens, texts, strict=True):
        row[: len(text)] = [vocabulary[word] for word in text[:max_words]]
    return hash_trigrams(list(vocabulary), bucket_count), tokens


def _embed_tokens(xp: Any, weights: dict[str, Any], vectors: Any, tokens: Any) -> Any:
    """Return unit vectors from the convolution, max-pooling and semantic layer. `xp` is NumPy or jax.numpy."""
    padded = vectors[xp.pad(tokens, ((0, 0), (WINDOW_SIZE // 2, WINDOW_SIZE // 2)))]
    windows = xp.concatenate(
        [padded[:, shift : shift + tokens.shape[1]] for shift in range(WINDOW_SIZE)], axis=2
    )
    filtered = xp.where(tokens[..., None] > 0, windows @ weights["convolution"], 0)
    # tanh is increasing, so pooling before it gives the same at less cost.
    pooled = xp.tanh(xp.maximum(filtered.max(axis=1), 0))
    semantic = xp.tanh(pooled @ weights["semantic"])
    return semantic / xp.sqrt((semantic**2).sum(axis=1, keepdims=True) + 1e-8)


def _initialize_weights(settings: NetworkSettings, rng: np.random.Generator) -> dict[str, np.ndarray]:
    def draw_normal(row_count: int, column_count: int, scale: float) -> np.ndarray:
        return rng.normal(0, scale, (row_count, column_count)).astype(np.float32)

    input_size = WINDOW_SIZE * settings.width
    return {
        "trigrams": draw_normal(settings.buckets, settings.width, 0.05),
        "convolution": draw_normal(input_size, settings.filters, input_size**-0.5),
        "semantic": draw_normal(settings.filters, settings.semantic, settings.filters**-0.5),
    }

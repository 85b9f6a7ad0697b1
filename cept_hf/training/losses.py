"""The supervised contrastive loss of the CEPT paper."""

import torch


def contrastive_loss(
    probabilities: torch.Tensor, labels: torch.Tensor, temperature: float, reduction: str = "mean"
) -> torch.Tensor:
    """Equations 5 and 6 of Gao et al., over D labelled turns and their D detached twins.

        loss(i) = -mean over p in P(i) of log( exp(h_i·h_p / τ) / sum over a in A(i) of exp(h_i·h_a / τ) )

    P(i) is every other vector with i's label, its twin included. A(i) is every vector but i and its twin, so the
    loss can be negative. For a single turn A(i) is empty, and the loss is 0.

    Args:
        probabilities: `[D, classes]`, the vectors h.
        labels: `[D]`.
        reduction: `sum` over the 2D anchors as in the paper, or their `mean`.
    """
    count = len(labels)
    if count < 2:
        return probabilities.sum() * 0
    vectors = torch.cat([probabilities, probabilities.detach()])
    similarity = vectors @ vectors.T / temperature
    itself = torch.eye(2 * count, dtype=torch.bool, device=labels.device)
    denominator = similarity.masked_fill(itself | itself.roll(count, 1), -torch.inf).logsumexp(1)
    both = labels.repeat(2)
    positive = (both[:, None] == both[None, :]) & ~itself
    losses = denominator - (similarity * positive).sum(1) / positive.sum(1)
    return losses.sum() if reduction == "sum" else losses.mean()

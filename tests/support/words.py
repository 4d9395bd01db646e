"""Made-up scholarly prose and names, in ASCII, drawn from a caller's random generator."""

import functools
import random

_NOUNS = """algebra algorithm anomaly attractor automaton baseline boundary bundle cascade
catalogue cavity channel circuit classifier cluster code coefficient cohomology collision compiler
condensate conjecture constraint corpus correlation coupling crystal current curvature decay
decoder defect detector diffusion dimension dipole disk distribution domain duality dynamics
eigenvalue embedding emission ensemble entropy equation equilibrium estimator expansion fermion
field filter flow fluctuation formula fracture functor galaxy game geometry gradient graph group
halo heuristic hierarchy horizon inequality inference instability integral interface invariant
isotope jet kernel knot laser lattice limit magnet manifold matrix measure membrane merger mixture
moment nebula network neutrino noise operator orbit oscillator partition phase photon planet
plasma policy polymer potential protocol pulsar quasar qubit queue reaction regression relaxation
resonance ring sampler scattering scheduler semantics sensor sequence signal soliton solver
spectrum spin surface survey symmetry tensor theorem threshold tiling topology transition
transport tree turbulence vacuum variety vortex walk wave""".split()
_ADJECTIVES = """abelian adaptive adiabatic affine anisotropic approximate asymptotic atomic
bounded causal chaotic chiral coherent compact concurrent conformal convex cosmic coupled critical
dense discrete disordered distributed driven elastic elliptic emergent ergodic exact faint finite
fractional frustrated generic granular harmonic hidden hybrid hyperbolic implicit incremental
infrared integrable inverse ionized latent layered linear local magnetic massive metastable
minimal modular molecular nonlinear nuclear optical optimal parallel periodic planar polarized
private quantum radiative random relativistic robust rotating scalable singular smooth sparse
spectral stable stellar stochastic symbolic thermal toric transient twisted uniform universal
variational viscous weak weighted""".split()
_VERBS = """bounds captures constrains controls describes determines dominates drives enhances
exceeds explains extends generalises governs implies improves induces limits matches outperforms
predicts preserves recovers reduces refines reveals separates shapes stabilises
suppresses""".split()
_LINKS = "of of of in in for for on with from under near without through beyond via and".split()
_OPENINGS = ("We show that", "We find that", "Here we argue that", "It turns out that",
             "In contrast,", "As a consequence,", "Our measurements suggest that", "Moreover,",
             "Simulations confirm that", "At low cost,", "We then prove that", "Surprisingly,",
             "It has long been open whether", "Finally,", "In this regime,", "We ask when")
_SYLLABLES = """a ba bel bri ca chen cor da del dov e fa fen ga gor ha hul i ja jun ka kim ko la
len li lu ma mir mo na nek ni o pa pel qi ra ren ri ros sa shi son sto ta tan tu u va vik wa wen
xi ya yo za zhu""".split()


def coined(rng: random.Random, most: int = 3) -> str:
    """A capitalised word of no language."""
    return "".join(rng.choices(_SYLLABLES, k=rng.randint(2, most))).capitalize()


def _phrase(rng: random.Random) -> str:
    kind = rng.random()
    if kind < 0.25:
        return f"{coined(rng)} {rng.choice(_NOUNS)}"
    if kind < 0.45:
        return f"{rng.choice(_ADJECTIVES)} {rng.choice(_NOUNS)} {rng.choice(_NOUNS)}"
    return f"{rng.choice(_ADJECTIVES)} {rng.choice(_NOUNS)}"


def _sentence(rng: random.Random) -> str:
    ending = rng.choice((f" by {rng.uniform(1, 90):.1f}%", f" ({coined(rng).upper()})", "", "",
                         f" for $n > {rng.randint(2, 512)}$"))
    return (f"{rng.choice(_OPENINGS)} the {_phrase(rng)} {rng.choice(_LINKS)} this "
            f"{_phrase(rng)} {rng.choice(_VERBS)} its {_phrase(rng)}{ending}.")


@functools.cache
def _sentences() -> list[str]:
    """A fixed stock, because writing each abstract afresh is too slow for millions of papers."""
    rng = random.Random(0)
    return [_sentence(rng) for _ in range(2048)]


def title(rng: random.Random) -> str:
    text = _phrase(rng)
    for _ in range(rng.randint(2, 3)):
        text += f" {rng.choice(_LINKS)} {_phrase(rng)}"
    if rng.random() < 0.4:
        text = " ".join(word if word in _LINKS else word.capitalize() for word in text.split())
    text = text[0].upper() + text[1:]
    return f"{coined(rng)}: {text}" if rng.random() < 0.15 else text


def abstract(rng: random.Random) -> str:
    return " ".join(rng.choices(_sentences(), k=rng.randint(6, 11)))


def authors(rng: random.Random) -> tuple[str, ...]:
    count = rng.choice((2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 8, 12))
    return tuple(f"{coined(rng)} {coined(rng, 4)}" for _ in range(count))

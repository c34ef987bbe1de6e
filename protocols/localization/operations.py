"""The arithmetic that solving takes, for the charge to a node's processor.

An addition, a multiplication, a division or a comparison is one operation. The counts follow the
formulas, and leave out loads, stores and loops.
"""

# A root, a logarithm or an exponential is read from a table and interpolated.
TABLE = 4
DRAW = 4
CLIP = 2

# To move one candidate along one axis.
WOLF = 3 * (2 * DRAW + 8) + 1 + CLIP
RISING_WOLF = 3 * (DRAW + 7) + 1 + CLIP
PARTICLE = 2 * DRAW + 9 + CLIP
BAT = 2 * DRAW + 8 + CLIP
FLY = DRAW + 2 + CLIP

# For a row of a cooperating node's table: to enter it, to make a term of it, and to learn from it.
ENTRY, TERM, LESSON = 60, 60, 80


def evaluation(dimensions: int, references: int) -> int:
    """To score one point: for each reference a distance, its root or logarithm, and a square."""
    return references * (3 * dimensions + TABLE + 5)


def swarm(move: int, dimensions: int, references: int, population: int, iterations: int) -> int:
    """To scatter, score, rank and move a swarm. `move` is a count such as `WOLF`."""
    scoring = (iterations + 1) * (evaluation(dimensions, references) + 1)
    return population * (scoring + dimensions * (DRAW + 1 + iterations * move))


def foreign(dimensions: int, references: int, evaluations: int) -> int:
    """A user's optimizer, whose moves we cannot see: a wolf's is assumed for each evaluation."""
    return evaluations * (evaluation(dimensions, references) + 1 + dimensions * WOLF)


def least_squares(dimensions: int, references: int, systems: int = 1) -> int:
    """To square each reference, and to form and solve each system's normal equations."""
    row = (2 * dimensions + 1) + dimensions * (dimensions + 3)
    return references * (2 * dimensions + 4) + systems * (references * row + dimensions**3)


def plane(references: int) -> int:
    """To fit a plane: the references' scatter matrix, and its eigenvectors."""
    return 18 * references + 200


def spread(dimensions: int, references: int, points: int) -> int:
    """For a mean and a spread: to place, score, weigh and sum so many points."""
    return points * (evaluation(dimensions, references) + TABLE + 7 * dimensions + 6)

"""One-to-one matching of the rows and columns of an overlap matrix."""

import numpy as np

from iou_cli.arrays import encode, falling_order, split_by
from iou_cli.geometry.pairs import Pairs
from iou_cli.limits import MAX_TEXT_CELLS


def match_greedily(candidates: Pairs) -> Pairs:
    """Take the best free pair until none is left. Ties go by the order of `candidates`."""
    ranked = candidates[falling_order(candidates.values)]
    used_rows, used_columns, taken = set(), set(), []
    for position, (row, column) in enumerate(zip(ranked.rows.tolist(), ranked.columns.tolist(), strict=True)):
        if row not in used_rows and column not in used_columns:
            used_rows.add(row)
            used_columns.add(column)
            taken.append(position)
    return ranked[np.array(taken, np.int64)].in_reading_order()


def match_optimally(candidates: Pairs) -> Pairs:
    """The matching with the greatest sum of values, solved for each connected cluster on its own."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    candidates = candidates[candidates.values > 0]
    if not len(candidates):
        return candidates
    first_column = int(candidates.rows.max()) + 1
    nodes = first_column + int(candidates.columns.max()) + 1
    links = coo_array((candidates.values, (candidates.rows, candidates.columns + first_column)), (nodes, nodes))
    count, cluster_of = connected_components(links, directed=False)
    clusters = [candidates[members] for members in split_by(cluster_of[candidates.rows], count) if len(members)]
    return Pairs.join([cluster if len(cluster) == 1 else _solve(cluster) for cluster in clusters]).in_reading_order()


def _solve(cluster: Pairs) -> Pairs:
    from scipy.optimize import linear_sum_assignment
    from scipy.sparse import coo_array, eye_array, hstack
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    rows, columns = (encode(side)[1] for side in (cluster.rows, cluster.columns))
    shape = int(rows.max()) + 1, int(columns.max()) + 1
    if shape[0] * shape[1] <= MAX_TEXT_CELLS:
        matrix = coo_array((cluster.values, (rows, columns)), shape).toarray()
        chosen_rows, chosen_columns = linear_sum_assignment(matrix, maximize=True)
    else:
        # The sparse solver matches every row, so each gets a spare column that stands for "no match".
        costs = hstack([coo_array((2 - cluster.values, (rows, columns)), shape), 2 * eye_array(shape[0])])
        chosen_rows, chosen_columns = min_weight_full_bipartite_matching(costs.tocsr())
    partner = np.full(shape[0], -1)
    partner[chosen_rows] = chosen_columns
    return cluster[partner[rows] == columns]

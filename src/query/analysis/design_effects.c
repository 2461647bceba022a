#include "query/analysis/design_effects.h"

#include <math.h>

struct cluster {
    double calls, scores, squares;
};

profdb_error *profdb_design_effects_find(const struct profdb_strata *strata,
                                         enum profdb_score_kind kind,
                                         const struct profdb_feature *feature, float **effects)
{
    const struct profdb_call_sample *sample = strata->sample;
    const uint32_t *cluster_of =
        feature ? sample->clusters.items[feature->key].of_call.items : NULL;
    if (!cluster_of)
        return NULL;
    size_t count = sample->clusters.items[feature->key].count;
    PROFDB_AUTO(memory) struct cluster *clusters = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(clusters, count));
    double calls = 0, squares = 0, inheriting = 0;
    for (size_t i = 0; i < sample->calls.count; i++) {
        if (!profdb_stratum_of(strata, i))
            continue;
        double score = strata->calls[i].scores[kind];
        calls++;
        squares += score * score;
        if (cluster_of[i] == PROFDB_NONE)
            continue;
        inheriting++;
        clusters[cluster_of[i]].calls++;
        clusters[cluster_of[i]].scores += score;
        clusters[cluster_of[i]].squares += score * score;
    }
    double pairs = 0, products = 0;
    for (const struct cluster *cluster = clusters; cluster < clusters + count; cluster++) {
        pairs += cluster->calls * (cluster->calls - 1);
        products += cluster->scores * cluster->scores - cluster->squares;
    }
    if (pairs == 0 || squares == 0 || products <= 0)
        return NULL;
    double correlation = products / pairs / (squares / calls);
    PROFDB_TRY(PROFDB_ALLOCATE(*effects, sample->calls.count));
    for (size_t i = 0; i < sample->calls.count; i++) {
        /* The callers of calls that lack the key are not known, and are taken to be like the rest.
         */
        double others =
            cluster_of[i] == PROFDB_NONE ? pairs / inheriting : clusters[cluster_of[i]].calls - 1;
        (*effects)[i] = (float)(1 + fmax(others, 0) * correlation);
    }
    return NULL;
}

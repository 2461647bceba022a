#include "query/analysis/callees.h"

#include <math.h>

/* Added to the diagonal, so that parts which hold the same calls still give a solution. */
static const double ridge = 1e-6;

struct regression {
    size_t count;
    double *matrix; /* count by count; its lower triangle is used */
    double *shares; /* of the sample's calls that each part has */
    double *extra;  /* for each part, in one function */
};

static void profdb_regression_cleanup(struct regression *regression)
{
    free(regression->matrix);
    free(regression->shares);
    free(regression->extra);
}

static void find_covariances(struct regression *regression, const struct profdb_call_sample *sample,
                             const struct profdb_part *parts)
{
    size_t count = regression->count;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1; j-- > 0;) {
            double both = 0;
            for (size_t call = 0; call < sample->calls.count; call++)
                both += profdb_suspect_has(&parts[i].cause->suspect, call) &&
                        profdb_suspect_has(&parts[j].cause->suspect, call);
            both /= (double)sample->calls.count;
            if (i == j)
                regression->shares[i] = both;
            regression->matrix[i * count + j] =
                both - regression->shares[i] * regression->shares[j];
        }
        regression->matrix[i * count + i] *= 1 + ridge;
    }
}

/* Replaces the matrix with its Cholesky factor. */
static void factorise(double *matrix, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j <= i; j++) {
            double rest = matrix[i * count + j];
            for (size_t k = 0; k < j; k++)
                rest -= matrix[i * count + k] * matrix[j * count + k];
            matrix[i * count + j] = i == j ? sqrt(rest) : rest / matrix[j * count + j];
        }
    }
}

/* Turns each part's extra cost over the mean into its extra cost given the other parts. */
static void solve(struct regression *regression)
{
    size_t count = regression->count;
    const double *factor = regression->matrix;
    double *extra = regression->extra;
    for (size_t i = 0; i < count; i++) {
        extra[i] *= regression->shares[i];
        for (size_t k = 0; k < i; k++)
            extra[i] -= factor[i * count + k] * extra[k];
        extra[i] /= factor[i * count + i];
    }
    for (size_t i = count; i-- > 0;) {
        for (size_t k = i + 1; k < count; k++)
            extra[i] -= factor[k * count + i] * extra[k];
        extra[i] /= factor[i * count + i];
    }
}

static double for_each_call(const struct profdb_self_costs *costs, size_t function)
{
    return (double)profdb_number_or_zero(costs->of_function[function]) /
           (double)MAX(costs->outermost, 1);
}

/* A cause's excess leaves out stalls, and so does this: a function with very few calls is one. */
static void offer_function(struct profdb_part *part, struct profdb_callee offered)
{
    if (!(offered.extra > 0) ||
        (part->cause && part->costs.calls_of_function[offered.function] < PROFDB_FEWEST_CALLS))
        return;
    part->extra += offered.extra;
    if (offered.extra > part->callees[0].extra) {
        part->callees[1] = part->callees[0];
        part->callees[0] = offered;
    } else if (offered.extra > part->callees[1].extra) {
        part->callees[1] = offered;
    }
}

profdb_error *profdb_callees_find(const struct profdb_call_sample *sample,
                                  const struct profdb_self_costs *all, size_t functions,
                                  struct profdb_part *parts, size_t count)
{
    PROFDB_AUTO(regression) struct regression regression = {.count = count};
    PROFDB_TRY(PROFDB_ALLOCATE(regression.matrix, count * count));
    PROFDB_TRY(PROFDB_ALLOCATE(regression.shares, count));
    PROFDB_TRY(PROFDB_ALLOCATE(regression.extra, count));
    if (count > 1) {
        find_covariances(&regression, sample, parts);
        factorise(regression.matrix, count);
    }
    for (uint32_t function = 0; function < functions; function++) {
        for (size_t i = 0; i < count; i++)
            regression.extra[i] =
                for_each_call(&parts[i].costs, function) - for_each_call(all, function);
        if (count > 1)
            solve(&regression);
        for (size_t i = 0; i < count; i++)
            offer_function(&parts[i], (struct profdb_callee){function, regression.extra[i]});
    }
    return NULL;
}

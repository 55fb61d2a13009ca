// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NCCL_FIT_H
#define INNET_NCCL_FIT_H

#include "nccl-series.h"

#include "ns3/calibrate-problem.h"

namespace ns3::innet
{

/// @return The costs of a host that a fit may change.
std::vector<FitCost> ListNcclCosts(const Document& profile);

/// @return @p profile with NCCL's own figures, or ideal ones, for those costs: it has seen no fit.
Document WithUnfittedNcclCosts(const Document& profile);

/**
 * Fits a host's costs to tables of nccl-tests.
 *
 * A time is nearly a weighted sum of latencies and of seconds a byte. So the fit measures those
 * weights by simulation, solves that linear problem, and simulates again. It minimises the absolute
 * relative error, and discounts large ones, since logs have rows that are ten times too slow or ran
 * another protocol. A weak pull keeps the costs that the rows say nothing about where they started.
 */
class NcclFit
{
  public:
    /**
     * @param start The profile to start from.
     * @param series The measurements.
     * @param newNetwork Whether @p start says little of their network's latencies.
     */
    NcclFit(const Document& start, std::vector<NcclSeries> series, bool newNetwork = false);

    /// Costs, and what they give.
    struct Result
    {
        std::vector<double> costs;  ///< As ListNcclCosts has them.
        std::vector<double> micros; ///< Of every row, used or not.
    };

    /**
     * @param used By row.
     * @param thorough Whether the weights are measured anew at each step. If not, those of the
     *        start serve all steps of all fits, which is much quicker.
     */
    Result Fit(const std::vector<bool>& used, bool thorough) const;

    /// @return The costs of @p result, by their keys.
    std::vector<Document::Member> Name(const Result& result) const;

  private:
    using Weights = std::vector<std::vector<double>>; ///< By cost and row.

    Result Simulate(std::vector<double> costs) const; ///< @return With those costs, rounded.
    Weights Weigh(const Result& at) const;            ///< @return Each time's slope in each cost.

    /// @return What is minimised.
    double GetLoss(const Result& result, const std::vector<bool>& used) const;

    /// @return The costs with the least loss, if times are linear in them around @p at.
    std::vector<double> Solve(const Result& at,
                              const Weights& weights,
                              const std::vector<bool>& used) const;

    Document m_profile;                  ///< Gives all that is not fitted.
    std::vector<NcclSeries> m_series;    ///< The measurements.
    std::vector<NcclSeries::Row> m_rows; ///< Of all of them.
    std::vector<FitCost> m_costs;        ///< What is fitted.
    bool m_newNetwork;                   ///< As given.
    Result m_start;                      ///< The profile as it was.
    Weights m_weights;                   ///< There.
};

} // namespace ns3::innet

#endif // INNET_NCCL_FIT_H

// SPDX-License-Identifier: GPL-2.0-only

#include "nccl-fit.h"

#include "ns3/calibrate-profile.h"
#include "ns3/cli-validation.h"
#include "ns3/innet-profile.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ns3::innet
{
namespace
{

constexpr double LARGE_TOLERANCE = 0.08;
constexpr double MEDIAN_TOLERANCE = 0.2;

/// The absolute relative errors of some rows.
struct Errors
{
    std::vector<double> all;
    std::vector<double> large;

    void Add(const NcclSeries::Row& row, double simulated)
    {
        all.push_back(std::abs(simulated / row.micros - 1));
        if (row.bytes >= NCCL_LARGE_BYTES)
        {
            large.push_back(all.back());
        }
    }

    double GetLargeMean() const
    {
        return std::accumulate(large.begin(), large.end(), 0.0) / static_cast<double>(large.size());
    }

    double GetMedian() const
    {
        std::vector<double> sorted = all;
        std::sort(sorted.begin(), sorted.end());
        return (sorted[sorted.size() / 2] + sorted[(sorted.size() - 1) / 2]) / 2;
    }
};

std::string
Percent(double share)
{
    return Concat(std::round(1000 * share) / 10, "%");
}

/// A table with the largest size of each series, and the errors over all sizes.
class SetTable
{
  public:
    explicit SetTable(const std::string& title)
        : m_table(title)
    {
    }

    /// @param simulated The microseconds of the set's rows.
    void Add(const NcclSet& set, const std::vector<double>& simulated)
    {
        auto micros = simulated.begin();
        Errors own;
        for (const NcclSeries& series : set.series)
        {
            for (const NcclSeries::Row& row : series.rows)
            {
                own.Add(row, *micros);
                m_errors.Add(row, *micros++);
            }
            const NcclSeries::Row& last = series.rows.back();
            m_table.Add({Concat(series.set, ' ', ToString(series.kind), ", ") +
                             Concat(FormatBytes(last.bytes), " (us)"),
                         last.micros,
                         *(micros - 1),
                         false,
                         0,
                         "the largest size of each table; the claims above judge all sizes"});
        }
        m_table.Note(
            Concat(set.series.front().set, ": mean error ", Percent(own.GetLargeMean())) +
            Concat(" from 256 MiB up, median ", Percent(own.GetMedian()), " over all sizes"));
    }

    Comparison Judge()
    {
        const double mean = m_errors.GetLargeMean();
        const double median = m_errors.GetMedian();
        m_table.Require(Concat("the mean error over the ", m_errors.large.size()) +
                            Concat(" rows from 256 MiB up, ", Percent(mean), ", is at most ") +
                            Percent(LARGE_TOLERANCE),
                        mean <= LARGE_TOLERANCE);
        return m_table.Require(
            Concat("the median error over all ", m_errors.all.size(), " rows, ") +
                Concat(Percent(median), ", is at most ", Percent(MEDIAN_TOLERANCE)),
            median <= MEDIAN_TOLERANCE);
    }

  private:
    Comparison m_table; ///< So far.
    Errors m_errors;    ///< Of all sets.
};

std::vector<Comparison>
ValidateNccl()
{
    SetTable leftOut("NCCL on real clusters, each set left out of the fit in turn");
    SetTable unseen(
        "NCCL on further clusters, with the built-in profiles, which have not seen them");
    const std::vector<NcclSet> sets = GetPublishedNcclSets();
    for (const char* host : {"dgx-a100", "dgx-h100"})
    {
        const Document profile = LoadProfile(host, "gpu-host");
        const std::vector<NcclSeries> series = GetFittedNcclSeries(host);
        const NcclFit fit(WithUnfittedNcclCosts(profile), series);
        for (const NcclSet& set : sets)
        {
            if (set.host != host)
            {
                continue;
            }
            Document unseeing = profile;
            if (set.use != "further")
            {
                std::vector<bool> used;
                for (const NcclSeries& table : series)
                {
                    used.insert(used.end(), table.rows.size(), table.set != set.series.front().set);
                }
                unseeing = WithProfileValues(profile, fit.Name(fit.Fit(used, false)));
            }
            (set.use == "further" ? unseen : leftOut)
                .Add(set, SimulateSeries(unseeing, set.series));
        }
    }
    return {leftOut.Judge(), unseen.Judge()};
}

const Registered<Validation> NCCL_VALIDATIONS(
    {{"nccl", "Collectives on real clusters of A100s and H100s", ValidateNccl}});

} // namespace
} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "calibrate-fit.h"

#include "ns3/calibrate-profile.h"
#include "ns3/innet-text.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <array>
#include <cmath>

namespace ns3::innet
{

namespace
{

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int MAX_ITERATIONS = 30;
constexpr double PULL = 0.01;        ///< A cost at its bound weighs as one point that is 1% off.
constexpr double LEAST_GAIN = 0.003; ///< An iteration that gains less has stalled.
/// Wide at first, to step over the ripple of a cycle-level model; the others are for a stall.
constexpr std::array<double, 3> PROBES{0.15, 0.3, 0.02};
constexpr int REAL_DIGITS = 5;

/// The errors as a function of position. Along each cost, -1 is its low bound and 1 its high one.
class Objective
{
  public:
    /// The errors of the points of @p problem that @p used marks.
    Objective(const Document& profile, const FitProblem& problem, const std::vector<bool>& used)
        : m_profile(profile),
          m_problem(problem),
          m_used(used)
    {
    }

    /// @return the nearest position to @p position that a profile can express
    VectorXd Snap(VectorXd position) const
    {
        for (Eigen::Index i = 0; i < position.size(); ++i)
        {
            const FitCost& cost = m_problem.costs[i];
            const double span = std::log(cost.high / cost.low);
            position[i] =
                span > 0 ? 2 * std::log(GetValue(cost, position[i]) / cost.low) / span - 1 : 0;
        }
        return position;
    }

    /// @return the costs at @p position, and what they predict
    FitResult Evaluate(const VectorXd& position) const
    {
        FitResult result;
        for (Eigen::Index i = 0; i < position.size(); ++i)
        {
            const FitCost& cost = m_problem.costs[i];
            const double value = GetValue(cost, position[i]);
            result.values.emplace_back(cost.key,
                                       cost.whole ? Document(std::llround(value))
                                                  : Document(value));
        }
        result.predicted = m_problem.predict(WithProfileValues(m_profile, result.values));
        return result;
    }

    /// @return the relative error of each point (0 if it is left out), then the pull on each cost
    VectorXd GetResiduals(const VectorXd& position) const
    {
        const std::vector<double> predicted = Evaluate(position).predicted;
        const auto points = static_cast<Eigen::Index>(m_used.size());
        VectorXd residuals(points + position.size());
        for (Eigen::Index i = 0; i < points; ++i)
        {
            residuals[i] = m_used[i] ? predicted.at(i) / m_problem.points[i].measured - 1 : 0;
        }
        for (Eigen::Index i = 0; i < position.size(); ++i)
        {
            residuals[points + i] = PULL * position[i];
        }
        return residuals;
    }

    /// @return the slopes of the residuals at @p position, by central differences of @p reach
    MatrixXd GetJacobian(const VectorXd& position, double reach) const
    {
        MatrixXd jacobian =
            MatrixXd::Zero(static_cast<Eigen::Index>(m_used.size()) + position.size(),
                           position.size());
        for (Eigen::Index i = 0; i < position.size(); ++i)
        {
            const VectorXd above = Probe(position, i, reach);
            const VectorXd below = Probe(position, i, -reach);
            if (above[i] != below[i])
            {
                jacobian.col(i) =
                    (GetResiduals(above) - GetResiduals(below)) / (above[i] - below[i]);
            }
        }
        return jacobian;
    }

    /// @return the whole-number costs; first those of which one unit changes the errors most
    std::vector<Eigen::Index> RankWholeCosts(const VectorXd& position,
                                             const MatrixXd& jacobian) const
    {
        std::vector<Eigen::Index> ranked;
        VectorXd effects = VectorXd::Zero(position.size());
        for (Eigen::Index i = 0; i < position.size(); ++i)
        {
            const FitCost& cost = m_problem.costs[i];
            if (cost.whole && cost.high > cost.low)
            {
                ranked.push_back(i);
                effects[i] = jacobian.col(i).norm() /
                             (GetValue(cost, position[i]) * std::log(cost.high / cost.low));
            }
        }
        std::stable_sort(ranked.begin(), ranked.end(), [&](Eigen::Index a, Eigen::Index b) {
            return effects[a] > effects[b];
        });
        return ranked;
    }

  private:
    /// @return @p position with cost @p i moved by @p reach, or further if it would not change
    VectorXd Probe(const VectorXd& position, Eigen::Index i, double reach) const
    {
        VectorXd probe = position;
        for (int times = 1; times * std::abs(reach) <= 2 && probe[i] == position[i]; times *= 2)
        {
            probe[i] += times * reach;
            probe[i] = Snap(probe)[i];
        }
        return probe;
    }

    /// @return the value of @p cost at @p position, as it will be written
    static double GetValue(const FitCost& cost, double position)
    {
        const double value =
            cost.low * std::pow(cost.high / cost.low, (std::clamp(position, -1.0, 1.0) + 1) / 2);
        const double scale =
            cost.whole ? 1 : std::pow(10, REAL_DIGITS - std::ceil(std::log10(value)));
        return scale >= 1 ? std::round(value * scale) / scale : std::round(value);
    }

    const Document& m_profile;       ///< Gives all that is not fitted.
    const FitProblem& m_problem;     ///< Costs, points and model.
    const std::vector<bool>& m_used; ///< By point.
};

/// @return the damped Gauss-Newton step. A cost that presses on its bound stays there.
VectorXd
GetStep(MatrixXd jacobian, const VectorXd& residuals, const VectorXd& position, double damping)
{
    for (Eigen::Index i = 0; i < position.size(); ++i)
    {
        if (std::abs(position[i]) >= 1 && jacobian.col(i).dot(residuals) * position[i] < 0)
        {
            jacobian.col(i).setZero();
        }
    }
    MatrixXd normal = jacobian.transpose().lazyProduct(jacobian);
    normal.diagonal().array() += damping;
    const VectorXd gradient = jacobian.transpose().lazyProduct(residuals);
    return -normal.ldlt().solve(gradient);
}

/**
 * @return the position after one step. Whole-number costs are rounded one at a time, and the rest
 * make up for each: rounding all at once would undo a step that changes 6 cycles to 6.6.
 */
VectorXd
TakeStep(const Objective& objective,
         MatrixXd jacobian,
         VectorXd residuals,
         VectorXd position,
         double damping)
{
    for (const Eigen::Index i : objective.RankWholeCosts(position, jacobian))
    {
        const double rounded =
            objective.Snap(position + GetStep(jacobian, residuals, position, damping))[i];
        residuals += jacobian.col(i) * (rounded - position[i]);
        position[i] = rounded;
        jacobian.col(i).setZero();
    }
    return objective.Snap(position + GetStep(jacobian, residuals, position, damping));
}

} // namespace

FitResult
FitProfile(const Document& profile, const FitProblem& problem, const std::vector<bool>& used)
{
    if (problem.fit)
    {
        const std::vector<Document::Member> values = problem.fit(profile, used);
        return {values, problem.predict(WithProfileValues(profile, values))};
    }
    const Objective objective(profile, problem, used);
    VectorXd position =
        objective.Snap(VectorXd::Zero(static_cast<Eigen::Index>(problem.costs.size())));
    VectorXd residuals = objective.GetResiduals(position);
    size_t stalls = 0;
    for (int iteration = 0; iteration < MAX_ITERATIONS && stalls < PROBES.size(); ++iteration)
    {
        const VectorXd from = position;
        const VectorXd before = residuals;
        const MatrixXd jacobian = objective.GetJacobian(from, PROBES.at(stalls));
        for (const double damping : {1e-5, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1, 1.0, 10.0})
        {
            const VectorXd trial = TakeStep(objective, jacobian, before, from, damping);
            const VectorXd after = objective.GetResiduals(trial);
            if (after.squaredNorm() < residuals.squaredNorm())
            {
                position = trial;
                residuals = after;
            }
        }
        stalls = residuals.squaredNorm() < (1 - LEAST_GAIN) * before.squaredNorm() ? 0 : stalls + 1;
    }
    return objective.Evaluate(position);
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_OPTIONS_H
#define OPAL_OPTIONS_H

#include "ns3/opal-presets.h"
#include "ns3/opal-testbed.h"
#include "ns3/rl-replay.h"

#include <memory>

namespace ns3::innet
{

class Flags;
class RunRecord;

/// What the flags of the `opal` scenario come to.
struct OpalPlan
{
    OpalExperiment experiment;                ///< Site, firmware and load.
    OpalConfig config;                        ///< What the agent starts its requests with.
    std::unique_ptr<Environment> environment; ///< What it plays.
    const ReplayEnvironment* table{nullptr};  ///< That, if it is a replayed table.
    /// Control payloads, each batch with the number of states that go before it.
    std::vector<std::pair<uint64_t, std::vector<AgentPayload>>> control;
};

/// The flags of the `opal` scenario.
class OpalOptions
{
  public:
    /// Declare them.
    void AddFlags(Flags& flags);

    /// Read the attributes and files, and settle each flag that was left at "auto". @throws
    /// InputError
    OpalPlan MakePlan();

    /// Tell the user of flags that @p plan has no use for, and of what it models in a special way.
    void Advise(RunRecord& run, const OpalPlan& plan) const;

  private:
    /// Declare the flags for the sizes that the firmware is compiled for.
    void AddLimitFlags(Flags& flags);

    /// Settle what Ind is charged for.
    void PlanTileReads();

    /// Settle the site's profile, its workers, and the load.
    void PlanExperiment(OpalPlan& plan);

    /// @return the configuration in the files, with defaults to suit the plan's environment
    OpalConfig ReadConfig(const OpalPlan& plan) const;

    /// Let the flags for learning change @p setup. Those left at "auto" take its values.
    void Override(OpalSetup& setup);

    /// Settle the configuration, and the packets that load and change it.
    void PlanConfig(OpalPlan& plan);

    Flags* m_flags{nullptr};                   ///< Once they are declared.
    OpalExperiment m_experiment;               ///< Holds the plain flags.
    std::string m_profile{"auto"};             ///< --profile
    std::optional<uint32_t> m_workers;         ///< --workers
    std::optional<uint32_t> m_outstanding;     ///< --outstanding
    std::optional<uint32_t> m_ringSlots;       ///< --ring-slots
    std::optional<uint64_t> m_requests;        ///< --requests
    std::optional<bool> m_online;              ///< --online
    std::optional<bool> m_readAllTiles;        ///< --read-all-tiles
    OpalRates m_rates;                         ///< --alpha, --gamma and --epsilon
    uint32_t m_workDims{OPAL_PAPER_WORK_DIMS}; ///< --work-dims
    std::string m_environment{"random"};       ///< --environment
    std::string m_setup;                       ///< --setup
    std::string m_tiling;                      ///< --tiling
    std::string m_policy;                      ///< --policy
    std::string m_replay;                      ///< --replay
    uint64_t m_replayAfter{0};                 ///< --replay-after
    uint64_t m_freezeAfter{0};                 ///< --freeze-after
};

} // namespace ns3::innet

#endif // OPAL_OPTIONS_H

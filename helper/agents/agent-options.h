// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_AGENT_OPTIONS_H
#define INNET_AGENT_OPTIONS_H

#include "ns3/agent-policy-file.h"

#include <optional>

namespace ns3::innet
{

class RunRecord;

/// The flags of any scenario with agents: where they run, how they learn, and what they start from.
class AgentOptions
{
  public:
    /// What --policy asks for.
    enum class Policy : uint8_t
    {
        LEARN,  ///< Online, from nothing or from a file.
        FROZEN, ///< From a file, unchanged.
        RANDOM, ///< Random actions.
        RULE,   ///< No agents, but the scenario's own fixed rule.
        NONE,   ///< No agents.
        PYTHON, ///< As `innet.Env` says. No flag asks for it.
    };

    SiteOptions site;                ///< Where.
    Policy policy = Policy::LEARN;   ///< --policy
    std::string policyFile;          ///< --policy-file
    std::optional<double> alpha;     ///< --alpha
    std::optional<double> gamma;     ///< --gamma
    std::optional<double> epsilon;   ///< --epsilon
    std::optional<uint32_t> explore; ///< --explore

    /// Declares a flag for each. --policy takes "rule" if the scenario @p hasRule.
    void AddFlags(Flags& flags, bool hasRule = false);

    /// @return @p design with what the flags change. Those left at "auto" take its values.
    AgentDesign Apply(RunRecord& run, AgentDesign design);

    /// Gives @p agents the policies of --policy-file, if there is one.
    void Load(const SiteAgents& agents) const;

    /// Writes policy.json, and for tiles setup.json and tiling.json, which `opal` reads.
    /// @throws CheckError as SiteAgent::CheckRange does
    void Save(RunRecord& run, const SiteAgents& agents, const AgentDesign& design) const;
};

} // namespace ns3::innet

#endif // INNET_AGENT_OPTIONS_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_AGENT_H
#define OPAL_AGENT_H

#include "opal-model.h"

#include "ns3/innet-settings.h"
#include "ns3/object.h"
#include "ns3/random-variable-stream.h"

namespace ns3::innet
{

class Timeline;

/// @return the present default of the attribute Profile of @p device, a SmartNic or a HostCpu
std::string GetDefaultProfile(const TypeId& device);

/// Rates in real numbers, each of which replaces a setup's own.
struct OpalRates
{
    std::optional<double> alpha;   ///< The step size of each tile.
    std::optional<double> gamma;   ///< The discount.
    std::optional<double> epsilon; ///< The first chance of a random action.

    /// Put them into @p sarsa. @throws InputError if alpha rounds to 0 there
    void Apply(SarsaSettings& sarsa) const;
};

/// @return @p build with the attributes of OpalAgent that the user has set, and their rates
std::pair<OpalBuild, OpalRates> ApplyOpalAttributes(OpalBuild build);

/// The life of one payload in an agent.
struct OpalRecord
{
    OpalMessage kind{OpalMessage::MALFORMED}; ///< What it was.
    uint64_t tag{0};                          ///< As submitted.
    uint32_t action{0};                       ///< For a state, the choice.
    bool updated{false};                      ///< For a state, whether an update followed.
    Picoseconds submitted{0};                 ///< It was put into the IN ring.
    Picoseconds started{0};                   ///< It left that ring.
    Picoseconds acted{0};                     ///< For a state, its action went into the OUT ring.
    Picoseconds answered{0};                  ///< For a state, its action came out of that ring.
    Picoseconds finished{0};                  ///< All work on it was over.
};

/// What an agent has been through.
struct OpalCounters
{
    uint64_t pending{0};    ///< Payloads accepted, and not yet done.
    uint64_t actions{0};    ///< States answered.
    uint64_t updates{0};    ///< Changes made to the policy.
    uint64_t malformed{0};  ///< Payloads dropped as malformed, or as states with no policy to use.
    uint64_t stateDrops{0}; ///< States that found the IN ring full.
    uint64_t otherDrops{0}; ///< Other payloads that did.
    uint64_t outDrops{0};   ///< Actions that found the OUT ring full.
};

/// An OPaL agent at some site. It starts blank: configure it by packets, or with Load.
class OpalAgent : public Object, public AgentEndpoint, public Configured
{
  public:
    /// The signature of the "Handled" trace source.
    using HandledCallback = void (*)(const OpalRecord& record);

    /// @return the TypeId
    static TypeId GetTypeId();

    Document DescribeSettings() const override;

    /// Take @p config at once and at no cost, while idle; if it learns, with the attributes' rates.
    /// @throws InputError if it cannot run
    virtual void Load(OpalConfig config);

    /// Submit a state. @return false if a full ring dropped it
    bool SubmitState(const StateVector& state, uint64_t tag = 0);

    /// @return configuration and weights. On a NIC they may be ahead by the request under way.
    const OpalModel& GetModel() const;

    /// @return the format of states and rewards
    FixedFormat GetFormat() const;

    /// @return its counts so far
    const OpalCounters& GetCounters() const;

    /// Call @p callback for each record, as the "Handled" trace source does its sinks.
    void SetRecordCallback(std::function<void(const OpalRecord&)> callback);

    /// Call @p callback with the tag of each payload that a full IN ring drops.
    void SetDropCallback(std::function<void(uint64_t)> callback);

    /// Compare every decision with a serial Sarsa; see OpalModel::GetWrongActions.
    void EnableCheck();

    /// Explore by the sequence that @p seed names, as a SarsaAgent with that seed does.
    void Seed(uint64_t seed);

    /// Show its work in a timeline, a track for each context or process, if the site has any.
    virtual void SetTimeline(Timeline* /* timeline */)
    {
    }

    /// Fix the random streams, from @p stream on. @return how many were used
    virtual int64_t AssignStreams(int64_t stream);

  protected:
    /// @throws InputError for a bad @p build
    explicit OpalAgent(const OpalBuild& build);

    /// Count @p payload as @p taken by the IN ring, or dropped. @return @p taken
    bool Count(const AgentPayload& payload, uint64_t tag, bool taken);

    /// Count @p record, trace it, and tell the user that a payload is done.
    void Finish(const OpalRecord& record);

    void DoDispose() override;

    OpalModel m_model;       ///< What it knows.
    OpalCounters m_counters; ///< What it has been through.

  private:
    OpalRates m_rates;                                 ///< The attributes', when it was made.
    std::function<void(uint64_t)> m_onDrop;            ///< May be empty.
    std::function<void(const OpalRecord&)> m_onRecord; ///< May be empty.
    Ptr<UniformRandomVariable> m_seeds;                ///< Seeds the exploration.
    TracedCallback<const OpalRecord&> m_handledTrace;  ///< Fires for each accepted payload.
};

} // namespace ns3::innet

#endif // OPAL_AGENT_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_AGENT_SITE_H
#define INNET_AGENT_SITE_H

#include "agent-design.h"

#include "ns3/innet-document.h"
#include "ns3/rl-packet.h"

#include <map>
#include <memory>

namespace ns3::innet
{

class Flags;
class GpuAgentServer;

/// A device that an agent can run on.
enum class Site : uint8_t
{
    NIC,  ///< OPaL on a SmartNIC's spare cores.
    FPGA, ///< QTAccel: a Q table over a coarser state.
    HOST, ///< A process on the server behind the NIC.
    VNF,  ///< The same, as a virtual network function.
    GPU,  ///< A controller that serves all agents in batches.
};

/// Where agents run.
struct SiteOptions
{
    Site site = Site::NIC;                       ///< The device.
    std::string profile = "auto";                ///< Its name or file; auto is the usual one.
    uint32_t batch = 32;                         ///< States that start the GPU.
    Picoseconds batchWait = 100 * MICROSECOND;   ///< After which fewer do.
    Picoseconds controlDelay = 50 * MICROSECOND; ///< To the controller, one way.

    /// Declares a flag for each.
    void AddFlags(Flags& flags);

    /// @return the profile, or for "auto" the name of the site's usual one
    std::string GetProfile() const;
};

/// An agent at some site: state and reward in, in real units, and later an action out.
class SiteAgent
{
  public:
    /// Gets an action, and the tag of the state that it answers.
    using ActionCallback = std::function<void(uint32_t action, uint64_t tag)>;

    /// Chooses an action, from what Ask was given.
    using OutsidePolicy =
        std::function<uint32_t(const std::vector<double>& state, double reward, int32_t key)>;

    virtual ~SiteAgent() = default;
    SiteAgent(const SiteAgent&) = delete;
    SiteAgent& operator=(const SiteAgent&) = delete;

    /// Calls @p callback when an action is back.
    void SetActionCallback(ActionCallback callback);

    /// Lets @p policy choose for each state that the device takes. The device still takes its time.
    void SetOutsidePolicy(OutsidePolicy policy);

    /**
     * Asks for an action now.
     * @param state a value for each dimension of the design
     * @param reward what the last action under @p key has earned
     * @param key tells apart flows that share the agent
     * @param tag comes back with the action
     * @return false if a full queue dropped the state
     * @throws CheckError if the reward, or a value learned so far, is beyond the site's range
     */
    bool Ask(const std::vector<double>& state, double reward, int32_t key = 0, uint64_t tag = 0);

    /// Call it after the run. @throws CheckError if the rewards were too large or too small to
    /// learn
    void CheckRange() const;

    /// Hands the device any payload, such as a policy packet. @return false if it was dropped
    bool Submit(const AgentPayload& payload, uint64_t tag = 0);

    /// @return the weights of the tiles, or the rows of the Q table
    virtual std::vector<int32_t> GetPolicy() const = 0;

    /// Replaces the policy before the run. @throws InputError if @p policy has another length
    void SetPolicy(const std::vector<int32_t>& policy);

    /// @return what it was made from
    const AgentDesign& GetDesign() const;

    /// @return the agent and its policy for design.json, or null if its site has no export
    virtual Document Describe() const;

    uint64_t GetAccepted() const; ///< @return The payloads that the device has taken.
    uint64_t GetDone() const;     ///< @return Those on which all work is over.
    uint64_t GetDrops() const;    ///< @return Those that a full queue dropped.
    uint64_t GetActions() const;  ///< @return The actions that have come back.

    /// @return the mean time for which a decision has kept the device busy; 0 before the first
    Picoseconds GetTimePerDecision() const;

  protected:
    /// Takes over the callbacks of @p endpoint, which runs @p design with values of @p format.
    SiteAgent(AgentEndpoint& endpoint, const AgentDesign& design, FixedFormat format);

    /// @return how often a value has passed the range of its format
    virtual uint64_t GetOverflows() const = 0;

    /// @return the share of an error that an update adds to one stored value
    virtual double GetStep() const = 0;

    /// Gives the device @p policy, which has the right length.
    virtual void LoadPolicy(const std::vector<int32_t>& policy) = 0;

    /// @return for how long the device has had work
    virtual Picoseconds GetBusyTime() const;

  private:
    /// Passes on the device's @p answer, or what m_outside chose in its place.
    void Answer(const AgentAction& answer);

    /// Adds the time since the last call to m_busy, if the device had work.
    void Account();

    AgentEndpoint& m_endpoint;   ///< The device.
    AgentDesign m_design;        ///< The task.
    FixedFormat m_format;        ///< Of the values that it learns.
    double m_largestReward = 0;  ///< In magnitude, so far.
    ActionCallback m_onAction;   ///< May be empty.
    uint64_t m_accepted = 0;     ///< Payloads.
    uint64_t m_done = 0;         ///< Payloads.
    uint64_t m_drops = 0;        ///< Payloads.
    uint64_t m_actions = 0;      ///< That came back.
    Picoseconds m_busy = 0;      ///< With a payload accepted and not done.
    Picoseconds m_accounted = 0; ///< Up to when that is counted.

    OutsidePolicy m_outside; ///< May be empty.
    /// Its actions and the callers' tags, by the tags with which the device works on their states.
    std::map<uint64_t, std::pair<uint32_t, uint64_t>> m_chosen;
};

/**
 * Makes agents at one kind of site. Each gets a device of its own, but all share one GPU.
 * The factory and its agents must outlive the simulation.
 *
 * @code
 * AgentFactory factory(options);
 * auto agent = factory.Create(design);
 * agent->SetActionCallback([](uint32_t action, uint64_t) { ... });
 * agent->Ask({queueLength}, reward);
 * @endcode
 */
class AgentFactory
{
  public:
    /// @param stream the first of the random streams that its agents use, up to 8 each
    explicit AgentFactory(SiteOptions options, int64_t stream = 1'000'000);
    ~AgentFactory();

    /// @param firmware for a NIC. @return a new agent. @throws FitError if the device is too small
    std::unique_ptr<SiteAgent> Create(const AgentDesign& design,
                                      OpalDesign firmware = OpalDesign::COOP);

  private:
    /// @return an agent that follows its own policy
    std::unique_ptr<SiteAgent> CreateOnDevice(const AgentDesign& design, OpalDesign firmware);

    /// @return the profile of the options, which must be of @p kind
    Document ReadProfile(const std::string& kind) const;

    SiteOptions m_options;                 ///< Where agents run.
    int64_t m_stream;                      ///< The next agent's first.
    std::unique_ptr<GpuAgentServer> m_gpu; ///< For that site.
};

} // namespace ns3::innet

#endif // INNET_AGENT_SITE_H

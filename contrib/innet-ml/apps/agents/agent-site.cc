// SPDX-License-Identifier: GPL-2.0-only

#include "agent-site.h"

#include "agent-gpu.h"
#include "agent-python.h"

#include "ns3/innet-flags.h"
#include "ns3/innet-profile.h"
#include "ns3/innet-text.h"
#include "ns3/opal-files.h"
#include "ns3/opal-host-agent.h"
#include "ns3/opal-nic-agent.h"
#include "ns3/qtaccel-endpoint.h"

namespace ns3::innet
{

namespace
{

constexpr int64_t STREAMS_PER_AGENT = 8;
constexpr uint32_t GPU_QUEUE = 65536;

/// Units by which the largest reward must move a value. Errors below 1/32 of it then round away.
constexpr double LEAST_UPDATE = 16;

/// Tile-coded Sarsa: on a NIC, a host or a GPU.
class TiledAgent : public SiteAgent
{
  public:
    TiledAgent(const Ptr<OpalAgent>& agent, const AgentDesign& design, int64_t stream)
        : SiteAgent(*agent, design, AGENT_FORMAT),
          m_agent(agent)
    {
        agent->Load(MakeTiledConfig(design));
        agent->AssignStreams(stream);
    }

    std::vector<int32_t> GetPolicy() const override
    {
        return m_agent->GetModel().GetConfig().policy;
    }

    Document Describe() const override
    {
        return DescribeOpal(m_agent->GetModel().GetBuild(), m_agent->GetModel().GetConfig());
    }

  private:
    uint64_t GetOverflows() const override
    {
        return m_agent->GetModel().GetOverflows();
    }

    double GetStep() const override
    {
        return AGENT_FORMAT.ToDouble(m_agent->GetModel().GetConfig().setup.sarsa.alpha);
    }

    void LoadPolicy(const std::vector<int32_t>& policy) override
    {
        OpalConfig config = m_agent->GetModel().GetConfig();
        config.policy = policy;
        m_agent->Load(config);
    }

    Ptr<OpalAgent> m_agent;
};

/// Tile-coded Sarsa on a GPU that it shares.
class BatchedAgent : public TiledAgent
{
  public:
    BatchedAgent(GpuAgentServer& server,
                 const OpalBuild& build,
                 const AgentDesign& design,
                 int64_t stream)
        : TiledAgent(CreateObject<GpuAgent>(server, build), design, stream),
          m_server(server)
    {
    }

  private:
    /// Other agents' states keep the GPU busy too. One on its way, or waiting for a batch, does
    /// not.
    Picoseconds GetBusyTime() const override
    {
        return m_server.GetBusyTime();
    }

    const GpuAgentServer& m_server;
};

/// A Q table on an FPGA.
class TableAgent : public SiteAgent
{
  public:
    TableAgent(const Ptr<QtaccelEndpoint>& endpoint, const AgentDesign& design, FpgaProfile profile)
        : SiteAgent(*endpoint, design, endpoint->GetAgent().GetSettings().learning.format),
          m_fpga(endpoint),
          m_profile(std::move(profile))
    {
        endpoint->GetAgent().SetLearning(design.mode == AgentMode::LEARN);
    }

    std::vector<int32_t> GetPolicy() const override
    {
        return m_fpga->GetAgent().GetPolicy();
    }

    Document Describe() const override
    {
        return DescribeQtaccelAgent(m_fpga->GetAgent(), m_profile);
    }

  private:
    uint64_t GetOverflows() const override
    {
        return m_fpga->GetAgent().GetOverflows();
    }

    double GetStep() const override
    {
        return GetDesign().alpha;
    }

    void LoadPolicy(const std::vector<int32_t>& policy) override
    {
        m_fpga->GetAgent().SetPolicy(policy);
    }

    Ptr<QtaccelEndpoint> m_fpga;
    FpgaProfile m_profile;
};

} // namespace

void
SiteOptions::AddFlags(Flags& flags)
{
    flags.AddChoice("site",
                    "Where agents run",
                    site,
                    {{"nic", Site::NIC},
                     {"fpga", Site::FPGA},
                     {"host", Site::HOST},
                     {"vnf", Site::VNF},
                     {"gpu", Site::GPU}});
    flags.AddInput("profile",
                   "The site's device, by name or as a file; auto is its usual one",
                   profile);
    flags.Add("batch", "States that start the GPU", batch).Range(1, GPU_QUEUE);
    flags.AddDuration("batch-wait", "Wait after which fewer states start the GPU", batchWait)
        .Range(0, SECOND);
    flags.AddDuration("control-delay", "Time to the controller, one way", controlDelay)
        .Range(0, SECOND);
}

std::string
SiteOptions::GetProfile() const
{
    if (profile != "auto")
    {
        return profile;
    }
    if (site == Site::FPGA || site == Site::GPU)
    {
        return site == Site::FPGA ? "xcvu13p" : "h100";
    }
    if (site == Site::NIC)
    {
        return GetDefaultProfile(SmartNic::GetTypeId());
    }
    // A host's own default is the NumPy agent of OPaL's comparison.
    TypeId::AttributeInformation attribute;
    HostCpu::GetTypeId().LookupAttributeByName("Profile", &attribute);
    const bool chosen = attribute.initialValue != attribute.originalInitialValue;
    return chosen ? GetDefaultProfile(HostCpu::GetTypeId()) : "xeon";
}

SiteAgent::SiteAgent(AgentEndpoint& endpoint, const AgentDesign& design, FixedFormat format)
    : m_endpoint(endpoint),
      m_design(design),
      m_format(format)
{
    endpoint.SetActionCallback([this](const AgentAction& answer) { Answer(answer); });
    endpoint.SetDoneCallback([this] {
        Account();
        ++m_done;
    });
}

void
SiteAgent::SetActionCallback(ActionCallback callback)
{
    m_onAction = std::move(callback);
}

void
SiteAgent::SetOutsidePolicy(OutsidePolicy policy)
{
    m_outside = std::move(policy);
}

void
SiteAgent::Answer(const AgentAction& answer)
{
    ++m_actions;
    const auto chosen = m_chosen.extract(answer.tag);
    if (m_onAction)
    {
        m_onAction(chosen ? chosen.mapped().first : answer.action,
                   chosen ? chosen.mapped().second : answer.tag);
    }
}

bool
SiteAgent::Ask(const std::vector<double>& state, double reward, int32_t key, uint64_t tag)
{
    if (const size_t dimensions = m_design.space.mins.size(); state.size() != dimensions)
    {
        throw InputError(Concat("a state needs ", dimensions, " values, not ", state.size()));
    }
    RequireNoOverflow(GetOverflows(), m_format);
    if (m_design.mode == AgentMode::LEARN)
    {
        QuantiseReward(reward, m_format); // its range is no wider than a packet's
        m_largestReward = std::max(m_largestReward, std::abs(reward));
        // Without its reward, the state would be learned from with an older one.
        if (!Submit(EncodeReward({AGENT_FORMAT.FromDouble(reward), key}, AGENT_FORMAT)))
        {
            return false;
        }
    }
    StateVector values = Quantise(state, AGENT_FORMAT);
    values.push_back(key);
    // A caller's tags need not differ.
    const uint64_t deviceTag = m_outside ? ~m_accepted : tag;
    const bool taken = Submit(EncodeState(values, AGENT_FORMAT), deviceTag);
    if (taken && m_outside)
    {
        m_chosen[deviceTag] = {m_outside(state, reward, key), tag};
    }
    return taken;
}

void
SiteAgent::CheckRange() const
{
    RequireNoOverflow(GetOverflows(), m_format);
    // If rewards of 1 learn too little, that is the doing of the alpha that was asked for.
    const double least = std::min(LEAST_UPDATE * m_format.ToDouble(1) / GetStep(), 0.5);
    if (m_largestReward > 0 && m_largestReward < least)
    {
        throw CheckError(Concat("the largest reward is ",
                                m_largestReward,
                                ", and below ",
                                FormatRounded(least),
                                " updates round away at the small end of the agent's fixed-point "
                                "range; scale the rewards to about 1"));
    }
}

bool
SiteAgent::Submit(const AgentPayload& payload, uint64_t tag)
{
    Account();
    const bool taken = m_endpoint.Submit(payload, tag);
    ++(taken ? m_accepted : m_drops);
    return taken;
}

void
SiteAgent::SetPolicy(const std::vector<int32_t>& policy)
{
    if (const size_t size = GetPolicy().size(); policy.size() != size)
    {
        throw InputError(Concat("the agent's policy has ", size, " values, not ", policy.size()));
    }
    LoadPolicy(policy);
}

const AgentDesign&
SiteAgent::GetDesign() const
{
    return m_design;
}

Document
SiteAgent::Describe() const
{
    return {};
}

uint64_t
SiteAgent::GetAccepted() const
{
    return m_accepted;
}

uint64_t
SiteAgent::GetDone() const
{
    return m_done;
}

uint64_t
SiteAgent::GetDrops() const
{
    return m_drops;
}

uint64_t
SiteAgent::GetActions() const
{
    return m_actions;
}

Picoseconds
SiteAgent::GetTimePerDecision() const
{
    return m_actions == 0 ? 0 : GetBusyTime() / static_cast<Picoseconds>(m_actions);
}

Picoseconds
SiteAgent::GetBusyTime() const
{
    return m_busy;
}

void
SiteAgent::Account()
{
    const Picoseconds now = NowPicoseconds();
    m_busy += m_accepted > m_done ? now - m_accounted : 0;
    m_accounted = now;
}

AgentFactory::AgentFactory(SiteOptions options, int64_t stream)
    : m_options(std::move(options)),
      m_stream(stream)
{
    // A design decides for every site alike, so one system's attributes are refused.
    Flags none;
    AdoptSettings(OpalAgent::GetTypeId(), none);
    AdoptSettings(GetQtaccelTypeId(), none);
    if (m_options.site == Site::GPU)
    {
        const BatchLimits limits{m_options.batch, m_options.batchWait, GPU_QUEUE};
        m_gpu = std::make_unique<GpuAgentServer>(GpuDevice(ReadProfile(GpuDevice::KIND)),
                                                 limits,
                                                 m_options.controlDelay);
    }
}

AgentFactory::~AgentFactory() = default;

Document
AgentFactory::ReadProfile(const std::string& kind) const
{
    return WithContext("--profile", [&] { return LoadProfile(m_options.GetProfile(), kind); });
}

std::unique_ptr<SiteAgent>
AgentFactory::Create(const AgentDesign& design, OpalDesign firmware)
{
    if (!IsDrivenByPython())
    {
        return CreateOnDevice(design, firmware);
    }
    AgentDesign frozen = design;
    frozen.mode = AgentMode::FROZEN;
    std::unique_ptr<SiteAgent> agent = CreateOnDevice(frozen, firmware);
    agent->SetOutsidePolicy(ConnectPythonPolicy(frozen));
    return agent;
}

std::unique_ptr<SiteAgent>
AgentFactory::CreateOnDevice(const AgentDesign& design, OpalDesign firmware)
{
    const int64_t stream = std::exchange(m_stream, m_stream + STREAMS_PER_AGENT);
    const OpalBuild oneProcess = MakeTiledBuild(design, OpalDesign::IND, 1);
    if (m_options.site == Site::GPU)
    {
        return std::make_unique<BatchedAgent>(*m_gpu, oneProcess, design, stream);
    }
    if (m_options.site == Site::FPGA)
    {
        const auto seeds = CreateObject<UniformRandomVariable>();
        seeds->SetStream(stream);
        const FpgaProfile profile =
            WithContext("--profile", [&] { return LoadFpgaProfile(m_options.GetProfile()); });
        const auto settings = MakeTableSettings(design, seeds->GetInteger(1, INT32_MAX));
        return std::make_unique<TableAgent>(CreateObject<QtaccelEndpoint>(settings, profile),
                                            design,
                                            profile);
    }
    Ptr<OpalAgent> agent;
    if (m_options.site == Site::NIC)
    {
        const auto nic = CreateObject<SmartNic>();
        nic->SetProfile(ReadProfile("nic"));
        const uint32_t workers = CountIslandWorkers(nic->GetChip().GetProfile(), firmware);
        agent = CreateObject<OpalNicAgent>(nic, MakeTiledBuild(design, firmware, workers));
    }
    else
    {
        const auto cpu = CreateObject<HostCpu>();
        cpu->SetProfile(ReadProfile("host"));
        agent = CreateObject<OpalHostAgent>(cpu, oneProcess, m_options.site == Site::VNF);
    }
    return std::make_unique<TiledAgent>(agent, design, stream);
}

} // namespace ns3::innet

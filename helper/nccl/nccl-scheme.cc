// SPDX-License-Identifier: GPL-2.0-only
// NCCL as values of --algorithm.

#include "ns3/cluster-options.h"
#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-text.h"
#include "ns3/nccl-algorithm.h"

namespace ns3::innet
{
namespace
{

/// NCCL on a site's carriers.
class SitedNccl : public NcclAlgorithm
{
  public:
    SitedNccl(const ClusterSite& site, const NcclSettings& settings)
        : NcclAlgorithm(site.cluster, settings),
          m_site(site)
    {
    }

    void Attach() override
    {
        UseCarriers(*m_site.flows, m_site.network != nullptr ? m_site.carrier : nullptr);
    }

  private:
    const ClusterSite& m_site; ///< Where it runs.
};

class NcclScheme : public CollectiveScheme
{
  public:
    std::vector<std::string> GetNames() const override
    {
        return {"auto", "ring", "tree", "nvls"};
    }

    void AddFlags(Flags& flags) override
    {
        flags.AddChoice("protocol",
                        "Of NCCL's rings and trees; auto is its own choice",
                        m_protocol,
                        {"auto", "ll", "ll128", "simple"});
        flags.Add("channels", "The most that NCCL uses; auto is what it would find", m_channels)
            .Range(1, 64);
    }

    std::unique_ptr<CollectiveAlgorithm> Make(const std::string& name,
                                              ClusterSite& site) const override
    {
        NcclSettings settings;
        if (name != "auto")
        {
            settings.pattern = name == "ring"   ? NcclPattern::RING
                               : name == "tree" ? NcclPattern::TREE
                                                : NcclPattern::NVLS;
        }
        if (m_protocol != "auto")
        {
            settings.protocol = m_protocol == "ll"      ? NcclProtocol::LL
                                : m_protocol == "ll128" ? NcclProtocol::LL128
                                                        : NcclProtocol::SIMPLE;
        }
        if (name == "nvls" && StartsWith(m_protocol, "ll"))
        {
            throw InputError("--protocol=" + m_protocol + ": NVLS has only the protocol simple");
        }
        settings.channels = m_channels;
        settings.timing = site.flows->GetTiming();
        return std::make_unique<SitedNccl>(site, settings);
    }

  private:
    std::string m_protocol = "auto";    ///< --protocol
    std::optional<uint32_t> m_channels; ///< --channels
};

[[maybe_unused]] const bool NCCL_IS_REGISTERED =
    RegisterCollectiveScheme([] { return std::make_shared<NcclScheme>(); });

} // namespace
} // namespace ns3::innet

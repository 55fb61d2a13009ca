// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_ROCE_OPTIONS_H
#define INNET_ROCE_OPTIONS_H

#include "ns3/net-topology.h"
#include "ns3/pisa-fabric.h"
#include "ns3/roce-settings.h"

namespace ns3::innet
{

/// The flags of RoCE NICs. Values that are set before the flags are added become their defaults.
class RoceOptions
{
  public:
    uint32_t mtu = 4096;                       ///< --mtu
    std::string cc = "dcqcn";                  ///< --cc
    std::string balance = "ecmp";              ///< --balance
    std::string recovery = "auto";             ///< --recovery
    std::optional<uint64_t> window;            ///< --window
    std::optional<Picoseconds> timeout;        ///< --timeout
    uint32_t retries = 7;                      ///< --retries
    uint32_t ackEvery = 16;                    ///< --ack-every
    std::optional<Picoseconds> cnpInterval;    ///< --cnp-interval
    std::optional<double> gain;                ///< --dcqcn-gain
    std::optional<Picoseconds> alphaPeriod;    ///< --dcqcn-alpha-period
    std::optional<Picoseconds> decreasePeriod; ///< --dcqcn-decrease-period
    std::optional<Picoseconds> increasePeriod; ///< --dcqcn-increase-period
    std::optional<uint32_t> fastSteps;         ///< --dcqcn-fast-steps
    std::optional<uint64_t> increase;          ///< --dcqcn-increase
    std::optional<uint64_t> hyperIncrease;     ///< --dcqcn-hyper-increase
    std::optional<uint64_t> leastRate;         ///< --dcqcn-least-rate

    /// Declares the flags.
    void AddFlags(Flags& flags);

    /// Throws an InputError that says @p why, if one of them, or of PFC's and ECN's, was changed.
    static void RefuseChanged(const Flags& flags, const std::string& why);

    /**
     * Works out what was left at auto, and notes the flags that are not read.
     * @param run the run, after Parse
     * @param topology its slowest link bounds how long a queue may take
     * @param fabric the switches' side
     * @param classes a bit for each class that carries data, which CNPs avoid
     * @return the settings of connections
     */
    RoceSettings MakeSettings(RunRecord& run,
                              const Topology& topology,
                              const FabricOptions& fabric,
                              uint8_t classes = 1 << 3);

    /// Likewise, with no run to tell.
    RoceSettings MakeSettings(const Topology& topology,
                              const FabricOptions& fabric,
                              uint8_t classes = 1 << 3);

  private:
    /// @return the parameters of --cc's form of DCQCN, with what the flags change
    DcqcnSettings MakeDcqcnSettings();
};

} // namespace ns3::innet

#endif // INNET_ROCE_OPTIONS_H

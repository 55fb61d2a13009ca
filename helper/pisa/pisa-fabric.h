// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_FABRIC_H
#define INNET_PISA_FABRIC_H

#include "ns3/net-class-settings.h"

#include <memory>
#include <string>

namespace ns3::innet
{

class Flags;
class Network;
class PisaHelper;
class RunRecord;

/// The flags of a Fabric.
struct FabricOptions
{
    std::optional<uint64_t> buffer; ///< --buffer
    bool pfc = true;                ///< --pfc
    std::string lossless = "auto";  ///< --pfc-classes
    bool marks = true;              ///< --ecn
    double pfcAlpha = 0.125;        ///< --pfc-alpha
    EcnProfile ecn;                 ///< --ecn-min, --ecn-max and --ecn-probability
    std::string weights = "none";   ///< --class-weights

    /// Declares the flags.
    void AddFlags(Flags& flags);

    /**
     * @param classes a bit for each class that the traffic uses, for --pfc-classes=auto
     * @param largestFrame the largest Frame::Size() that hosts send
     * @return the settings for RDMA traffic
     */
    ClassSettings MakeRdmaSettings(uint8_t classes, uint32_t largestFrame) const;
    /// @return the settings for other traffic: weights alone, or none if no class has one
    std::optional<ClassSettings> MakePlainSettings() const;
};

/**
 * Gives every port of a network its classes, with PFC and ECN, and each switch its buffer. It stops
 * the simulation if pauses deadlock.
 *
 * @code
 *   switches.InstallRouters(network);
 *   Fabric fabric(network, switches, ClassSettings{1 << 3, EcnProfile()});
 *   run.Simulate();
 *   fabric.Report(run);
 * @endcode
 */
class Fabric
{
  public:
    /**
     * @param network the network, which must outlive this
     * @param switches the helper that has installed all of its switches
     * @param settings with none, ports keep their one queue and only @p buffer applies
     * @param buffer each switch's bytes, headroom included. By default the chip's, and where the
     *        target has no limit 32 MiB beyond the headroom. Less than that is an InputError.
     */
    Fabric(const Network& network,
           const PisaHelper& switches,
           const std::optional<ClassSettings>& settings,
           std::optional<uint64_t> buffer = {});
    ~Fabric();
    Fabric(const Fabric&) = delete;
    Fabric& operator=(const Fabric&) = delete;

    /// Fixes the random streams of marking, from @p stream. @return how many it used
    int64_t AssignStreams(int64_t stream);
    /// @return the counters over all ports; ClassPort::Find() leads to those of one
    ClassCounters GetCounters() const;
    /// @return the copies for which switches had no room, by the class in which they came in
    std::array<uint64_t, TRAFFIC_CLASSES> GetDrops() const;
    /// @return the cycle of the deadlock that stopped the simulation, in words; or ""
    const std::string& GetDeadlock() const;

    /// Sets pfc_pauses, pfc_paused_us, ecn_marks and queue_peak_bytes, writes queues.csv and
    /// ports.csv, asks for the plots of depth and pause time, and fails the run after a deadlock.
    void Report(RunRecord& run) const;

  private:
    struct State;

    std::shared_ptr<State> m_state; ///< the switches refer to it weakly
};

} // namespace ns3::innet

#endif // INNET_PISA_FABRIC_H

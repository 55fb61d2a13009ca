// SPDX-License-Identifier: GPL-2.0-only

#ifndef FPGA_DEVICE_H
#define FPGA_DEVICE_H

#include "fpga-clock.h"
#include "fpga-resources.h"

#include "ns3/event-id.h"
#include "ns3/object.h"
#include "ns3/traced-callback.h"

namespace ns3::innet
{

/// Synchronous logic that an FpgaDevice clocks. It knows cycles, and no time.
class FpgaLogic
{
  public:
    virtual ~FpgaLogic() = default;

    /// Runs up to @p cycles cycles. @return How many it ran: fewer once it has nothing to do.
    virtual uint64_t Advance(uint64_t cycles) = 0;
};

/**
 * An FPGA: it checks that a design fits, and clocks it at the rate that its profile gives.
 *
 * Logic runs in bursts of CyclesPerEvent cycles. A burst is computed when it begins and reported
 * when it ends, so what other events see of the logic is up to one burst early.
 */
class FpgaDevice : public Object
{
  public:
    /// The signature of the trace source "Burst": the cycles run so far.
    using BurstCallback = void (*)(uint64_t cycles);

    /// @return The type, with the attribute CyclesPerEvent and the trace source Burst.
    static TypeId GetTypeId();

    /// Configures the device. Throws a FitError if the design is too large.
    void Load(const FpgaProfile& profile, const FpgaNeeds& needs);

    /// Clocks @p logic from the next edge until it is idle. It must stay alive until then.
    void Run(FpgaLogic& logic);

    const FpgaUse& GetUse() const;     ///< @return What the loaded design takes.
    const FpgaClock& GetClock() const; ///< @return Its clock.
    uint64_t GetCycles() const;        ///< @return The cycles in which the logic has been busy.
    bool IsBusy() const;               ///< @return Whether it is being clocked.

  protected:
    void DoDispose() override;

  private:
    /// Computes a burst, and schedules its end.
    void BeginBurst();

    /// Reports a burst of @p cycles, and begins the next.
    void EndBurst(uint64_t cycles);

    FpgaUse m_use;                         ///< Of the loaded design.
    FpgaClock m_clock;                     ///< Its clock.
    FpgaLogic* m_logic = nullptr;          ///< Null while idle.
    uint64_t m_edge = 0;                   ///< The cycle of the clock that comes next.
    uint64_t m_cycles = 0;                 ///< Busy cycles that have been reported.
    uint32_t m_cyclesPerEvent = 0;         ///< Attribute.
    EventId m_event;                       ///< The end of the burst under way.
    TracedCallback<uint64_t> m_burstTrace; ///< Trace source.
};

} // namespace ns3::innet

#endif // FPGA_DEVICE_H

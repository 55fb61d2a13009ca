// SPDX-License-Identifier: GPL-2.0-only

#ifndef NIC_DEVICE_H
#define NIC_DEVICE_H

#include "nic-chip.h"

#include "ns3/event-id.h"
#include "ns3/object.h"

namespace ns3::innet
{

class Timeline;

/**
 * The programmable side of a SmartNIC in a simulation: a NicChip on the simulator's clock.
 *
 * It knows no application. Firmware is spawned on its spare cores, and talks to the rest of the
 * simulation through rings. NicPacketPath adds ports and a P4 pipeline.
 */
class SmartNic : public Object
{
  public:
    /// @return the TypeId
    static TypeId GetTypeId();

    /// Use @p profile in place of the Profile attribute. Call it before anything else.
    void SetProfile(const Document& profile);

    /// @return the chip, which is built on first use
    NicChip& GetChip();

    /// Start @p firmware now, on the next free context of spare core @p core.
    NicContext& Spawn(uint32_t core, NicFirmware firmware);

    /// Put a message into @p ring now, as the packet path does. @return false if it was dropped
    bool Put(NicRing& ring, NicMessage message);

    /// @return the oldest message that has come through @p ring by now, whose buffer is freed
    std::optional<NicMessage> Take(NicRing& ring);

    /// Hand each message to @p reader as soon as it has come through @p ring. Null stops that.
    void SetReader(NicRing& ring, std::function<void(const NicMessage&)> reader);

    /// Move packet data across the bus for @p cycles from now. @return the time that it takes
    Picoseconds UseBus(NicCycles cycles);

    /// Show the firmware's activities in @p timeline, a track for each context; or in none.
    void SetTimeline(Timeline* timeline);

    /// Keep @p object, which firmware refers to, alive until the simulation ends.
    void Retain(Ptr<Object> object);

  protected:
    void DoDispose() override;

  private:
    /// @return the cycle under way; it never goes back, however coarse the simulator's clock
    NicCycles Now();

    /// Run @p action at @p cycle.
    EventId Schedule(NicCycles cycle, std::function<void()> action);

    /// Unwind the firmware, and let go of what it refers to.
    void PowerOff();

    /// Let the chip run, and arrange to be called when it next needs to.
    void Advance();

    /// Add an activity to the timeline.
    void Trace(const NicContext& context, const char* activity, NicCycles start, NicCycles end);

    std::vector<Ptr<Object>> m_retained;            ///< See Retain.
    std::string m_profileName;                      ///< The attribute.
    std::unique_ptr<NicChip> m_chip;                ///< Null before first use.
    NicCycles m_now{0};                             ///< The latest cycle seen.
    NicCycles m_deadline{NicChip::NEVER};           ///< When m_event fires.
    EventId m_event;                                ///< The next Advance.
    Timeline* m_timeline{nullptr};                  ///< Not owned.
    std::map<const NicContext*, uint32_t> m_tracks; ///< In the timeline.
};

} // namespace ns3::innet

#endif // NIC_DEVICE_H

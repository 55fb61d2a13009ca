// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_P4_CONTROL_OPERATIONS_H
#define INNET_P4_CONTROL_OPERATIONS_H

#include "p4-control-clock.h"

#include "ns3/innet-document.h"
#include "ns3/pisa-switch.h"

namespace ns3::innet
{

/// @return @p value as stored entries have it
Document DescribeValue(const pisa::Value& value);

/// What a controller reads and writes in one switch, and the idle timeouts of its entries.
/// python/innet/control/switch.py makes the operations.
class ControlledEngine
{
  public:
    /// Gets an entry that has been idle for its time to live.
    using IdleCallback = std::function<void(const pisa::TableEntry&)>;

    /// For a set-up: no entry times out, and there are no queues.
    explicit ControlledEngine(pisa::Engine& engine);
    /// For a run.
    ControlledEngine(PisaSwitch& device, ControlClock& clock, IdleCallback onIdle);

    /// Starts the timeout of @p entry, which the engine has, if it has one.
    void Watch(const pisa::TableEntry& entry);
    /// @return when the last entry times out, if none is hit again
    Picoseconds FindLastTimeout() const;

    /// @return what @p operation has read. @throws InputError if the switch refuses it
    Document Execute(const Document& operation);

  private:
    /// A table, and the handle of an entry.
    using EntryId = std::pair<std::string, uint32_t>;

    /// An entry with a time to live.
    struct Watched
    {
        pisa::TableEntry entry;
        Picoseconds since = 0;       ///< When it was written.
        Picoseconds toldOf = -1;     ///< The last use after which it was reported.
        ControlClock::Ticket ticket; ///< Of the next look.
    };

    /// @return the handle of @p entry. @throws InputError if it is not there
    uint32_t Require(const pisa::TableEntry& entry) const;
    /// @return the first cell that @p operation names: by number, or as that of an entry
    uint32_t FindCell(const Document& operation) const;
    void Write(const std::string& how, const Document& operation);
    void Delete(const pisa::Entries& entries);
    Document ReadRegister(const Document& operation) const;
    Document AccessCounter(const Document& operation, bool writes);

    void Forget(const EntryId& id);
    Picoseconds GetLastUse(const EntryId& id, const Watched& watched) const;
    /// Reports the entry if it is idle, and looks again when it next can be.
    void Look(const EntryId& id);

    pisa::Engine& m_engine;               ///< The switch's.
    PisaSwitch* m_device = nullptr;       ///< In a run.
    ControlClock* m_clock = nullptr;      ///< In a run.
    IdleCallback m_onIdle;                ///< In a run.
    std::map<EntryId, Watched> m_watched; ///< In a run.
};

} // namespace ns3::innet

#endif // INNET_P4_CONTROL_OPERATIONS_H

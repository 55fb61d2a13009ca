// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_P4_CONTROLLER_H
#define INNET_P4_CONTROLLER_H

#include "p4-control-operations.h"
#include "p4-control-script.h"

#include "ns3/pisa-json.h"
#include "ns3/pisa-switch.h"

#include <deque>
#include <set>

namespace ns3::innet
{

/// What joins each switch to its controller.
struct ControlLink
{
    Picoseconds delay = 50 * MICROSECOND; ///< One way.
    uint64_t rate = 1'000'000'000;        ///< Bits a second, each way.
    uint32_t queue = 2048; ///< Messages that can wait for the link, and as many at the controller.
    std::optional<uint32_t> cpuPort; ///< Or the usual one of the program's architecture.
};

/// What has crossed the links.
struct ControlCounts
{
    uint64_t digests = 0;    ///< That a controller got.
    uint64_t packetsIn = 0;  ///< Likewise.
    uint64_t idle = 0;       ///< Likewise.
    uint64_t drops = 0;      ///< Digests and packets for which a queue had no room.
    uint64_t packetsOut = 0; ///< From controllers.
    uint64_t operations = 0; ///< Reads and writes.
};

/// A switch, and what it was loaded with.
struct ControlledSwitch
{
    Ptr<PisaSwitch> device;    ///< Installed.
    pisa::SwitchDesign design; ///< Its name, program and entries.
};

/**
 * A script in control of some switches. It does one thing at a time, and Python's own time does not
 * count: it waits only for answers to cross the link, and for its timers.
 */
class P4Controller
{
  public:
    explicit P4Controller(ControlScript::Options options);
    ~P4Controller();

    /// @return whether the script is written for one switch
    bool IsForOneSwitch() const;

    /// Runs the script on an empty switch of @p design. @return what it has loaded
    pisa::Entries SetUp(const pisa::SwitchDesign& design);
    /// @return whether the script has ended, with no callback or timer left
    bool IsDone() const;

    /// Puts it in control of @p switches. What it does before it first waits takes no time.
    void Start(const std::vector<ControlledSwitch>& switches,
               const ControlLink& link,
               ControlClock& clock,
               ControlCounts& counts);
    /// @return the latest timeout, sleep or timer that fires once
    Picoseconds FindLastTimer() const;
    /// Ends the script, which may first read what the run has left.
    void Stop();

  private:
    struct Station;

    /// What a switch tells the controller.
    struct Event
    {
        Document message;
        Station* station = nullptr;
        uint64_t ControlCounts::*count = nullptr; ///< Says which kind it is.
        std::vector<uint64_t> digest{};           ///< Its number and its values, if it is one.
    };

    /// Listens to the digests and the CPU port of @p station. @return that port, if it has one
    std::optional<uint32_t> Listen(Station& station, const ControlledSwitch& controlled);
    void SendDigest(Station& station, pisa::Id id, const pisa::ExternCall& call);
    /// Sends @p event, with @p bytes of values, up its link from @p instant.
    void SendUp(Event event, uint64_t bytes, Picoseconds instant);
    /// Puts @p event in the controller's queue.
    void Arrive(Event event);
    /// Notes that the controller is done with @p event, or will never get it.
    void Retire(const Event& event);
    /// @return when @p bytes, ready at @p instant, have crossed a link that is free from @p free
    Picoseconds Cross(Picoseconds& free, uint64_t bytes, Picoseconds instant) const;

    /// Sends @p message to the script, and serves it until it waits for time to pass.
    void Resume(Document message);
    /// @return the answer to @p message, if it takes no time; null if it is left to the clock
    std::optional<Document> Serve(const Document& message);
    std::optional<Document> Call(const Document& message);
    Document Post(const Document& message);
    std::optional<Document> Wait(const Document& message);
    /// @return the message of the oldest event in the queue, which the script now handles
    Document TakeEvent();

    ControlScript m_script;                           ///< The process.
    ControlLink m_link;                               ///< From Start.
    ControlClock* m_clock = nullptr;                  ///< From Start.
    ControlCounts* m_counts = nullptr;                ///< From Start.
    std::vector<std::unique_ptr<Station>> m_stations; ///< By the script's numbers.
    std::deque<Event> m_queue;                        ///< Arrived, and not yet handled.
    std::optional<Event> m_handling;                  ///< What the script works on.
    std::optional<ControlClock::Ticket> m_timer;      ///< That ends its wait.
    Picoseconds m_lastTimer = 0;                      ///< Of those that fire once.
    bool m_isTimed = false;                           ///< Not in the set-up, nor after the run.
    bool m_listens = false;                           ///< Whether it waits for an event.
    bool m_isDone = false;                            ///< Whether the process has ended.
    pisa::Entries m_loaded;                           ///< By SetUp.
};

} // namespace ns3::innet

#endif // INNET_P4_CONTROLLER_H

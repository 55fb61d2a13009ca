// SPDX-License-Identifier: GPL-2.0-only

#include "net-event-order.h"

#include "net-lane-scheduler.h"

#include "ns3/global-value.h"
#include "ns3/object-factory.h"

#include <set>

namespace ns3::innet
{

namespace
{

TypeId
GetChosenScheduler()
{
    TypeIdValue chosen;
    GlobalValue::GetValueByName("SchedulerType", chosen);
    return chosen.Get();
}

/// Gives the EventOrder to the scheduler that the user has chosen.
class RankingScheduler : public Scheduler
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid = TypeId("ns3::innet::RankingScheduler")
                                      .SetParent<Scheduler>()
                                      .AddConstructor<RankingScheduler>();
        return tid;
    }

    RankingScheduler()
        : m_chosen(ObjectFactory(GetChosenScheduler().GetName()).Create<Scheduler>())
    {
        EventOrder::s_installed = this;
    }

    ~RankingScheduler() override
    {
        if (EventOrder::s_installed == this)
        {
            EventOrder::s_installed = nullptr;
        }
    }

    void Insert(const Event& event) override
    {
        m_chosen->Insert(EventOrder::Enter(event));
    }

    bool IsEmpty() const override
    {
        return m_chosen->IsEmpty();
    }

    Event PeekNext() const override
    {
        return m_chosen->PeekNext();
    }

    Event RemoveNext() override
    {
        const Event event = m_chosen->RemoveNext();
        SkipRemoved();
        return EventOrder::Leave(event);
    }

    /// The event stays until its turn: ns-3's HeapScheduler loses its order when one is taken out.
    void Remove(const Event& event) override
    {
        m_removed.insert(event.key);
        SkipRemoved();
    }

  private:
    void SkipRemoved()
    {
        while (!m_removed.empty() && m_removed.erase(m_chosen->PeekNext().key) > 0)
        {
            m_chosen->RemoveNext();
        }
    }

    Ptr<Scheduler> m_chosen;
    std::set<EventKey> m_removed;
};

} // namespace

void
EventOrder::Install()
{
    Simulator::Now(); // which makes the chosen scheduler, if there is none yet
    if (s_installed == nullptr)
    {
        const bool isDefault = GetChosenScheduler().GetName() == "ns3::MapScheduler";
        ObjectFactory factory;
        factory.SetTypeId(isDefault ? LaneScheduler::GetTypeId() : RankingScheduler::GetTypeId());
        Simulator::SetScheduler(factory);
    }
}

} // namespace ns3::innet

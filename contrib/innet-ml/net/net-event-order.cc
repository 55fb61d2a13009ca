// SPDX-License-Identifier: GPL-2.0-only

#include "net-event-order.h"

#include "net-lane-scheduler.h"

#include "ns3/global-value.h"
#include "ns3/object-factory.h"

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
        return EventOrder::Leave(m_chosen->RemoveNext());
    }

    void Remove(const Event& event) override
    {
        m_chosen->Remove(event);
    }

  private:
    Ptr<Scheduler> m_chosen;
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

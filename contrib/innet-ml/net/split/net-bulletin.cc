// SPDX-License-Identifier: GPL-2.0-only

#include "net-bulletin.h"

#include "ns3/innet-clock.h"
#include "ns3/make-event.h"
#include "ns3/net-event-order.h"
#include "ns3/net-schedule.h"

#include <map>
#include <tuple>

namespace ns3::innet
{

namespace
{

/// What goes before a post's bytes.
struct PostHead
{
    Picoseconds due;
    uint64_t bulletin;
    uint64_t key;
    uint64_t size;
};

using PendingPost = std::tuple<Picoseconds, uint64_t, uint64_t, std::string>;

struct Board
{
    uint64_t made = 0;
    std::map<uint64_t, Bulletin::Listener> listeners;
    Picoseconds delay = 0;
    std::map<int64_t, std::vector<PendingPost>> pending; ///< by step of the clock
    std::string outgoing;
};

/// Never destroyed, since a Bulletin may be static.
Board&
GetBoard()
{
    static auto* const board = new Board;
    return *board;
}

void
ClearBoard()
{
    GetBoard().delay = 0;
    GetBoard().pending.clear();
    GetBoard().outgoing.clear();
}

void
DeliverPosts()
{
    Board& board = GetBoard();
    std::vector<PendingPost> posts = std::move(board.pending.begin()->second);
    board.pending.erase(board.pending.begin());
    std::sort(posts.begin(), posts.end());
    for (const auto& [due, bulletin, key, bytes] : posts)
    {
        if (const auto listener = board.listeners.find(bulletin); listener != board.listeners.end())
        {
            listener->second(bytes);
        }
    }
}

void
KeepPost(const PostHead& head, std::string bytes)
{
    std::vector<PendingPost>& posts = GetBoard().pending[StepAtOrAfter(head.due)];
    if (posts.empty())
    {
        EventOrder::Schedule(EventOrder::BULLETINS,
                             Simulator::NO_CONTEXT,
                             DelayUntil(head.due),
                             MakeEvent(&DeliverPosts));
    }
    posts.emplace_back(head.due, head.bulletin, head.key, std::move(bytes));
}

} // namespace

Bulletin::Bulletin(Listener listener)
    : m_number(GetBoard().made++)
{
    GetBoard().listeners.emplace(m_number, std::move(listener));
}

Bulletin::~Bulletin()
{
    GetBoard().listeners.erase(m_number);
}

void
Bulletin::Post(uint64_t key, std::string bytes) const
{
    Board& board = GetBoard();
    if (board.delay == 0)
    {
        board.listeners.at(m_number)(bytes);
        return;
    }
    const PostHead head{NowPicoseconds() + board.delay, m_number, key, bytes.size()};
    if (Processes::GetCount() > 1)
    {
        Pack(board.outgoing, &head);
        board.outgoing += bytes;
    }
    KeepPost(head, std::move(bytes));
}

void
Bulletin::SetDelay(Picoseconds delay)
{
    GetBoard().delay = delay;
    Simulator::ScheduleDestroy(&ClearBoard);
}

Picoseconds
Bulletin::GetDelay()
{
    return GetBoard().delay;
}

std::string
Bulletin::TakePosts()
{
    return std::exchange(GetBoard().outgoing, {});
}

void
Bulletin::AddPosts(std::string_view posts)
{
    while (!posts.empty())
    {
        const auto head = Unpack<PostHead>(posts);
        KeepPost(head, std::string(posts.substr(0, head.size)));
        posts.remove_prefix(head.size);
    }
}

} // namespace ns3::innet

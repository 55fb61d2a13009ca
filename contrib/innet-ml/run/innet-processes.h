// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PROCESSES_H
#define INNET_PROCESSES_H

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace ns3::innet
{

class Flags;

/// Appends the bytes of @p count plain values to @p bytes, for another process.
template <typename T>
void
Pack(std::string& bytes, const T* values, std::size_t count = 1)
{
    static_assert(std::is_trivially_copyable_v<T>);
    bytes.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

/// @return The plain value at the start of @p bytes, which then go on after it.
template <typename T>
T
Unpack(std::string_view& bytes)
{
    static_assert(std::is_trivially_copyable_v<T>);
    T value;
    std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof(T));
    bytes.remove_prefix(sizeof(T));
    return value;
}

/**
 * The processes that share a simulation under --processes; otherwise just this one.
 *
 * All run the same scenario. What gathers or sums must be called by all at the same point: before
 * or after the simulation, or in an event that all have, and never in one of a single node.
 */
class Processes
{
  public:
    /// What this process has exchanged while it simulated.
    struct Traffic
    {
        uint64_t windows = 0; ///< Exchanges.
        uint64_t frames = 0;  ///< Sent to the others.
        uint64_t bytes = 0;   ///< Likewise, with what goes with them.
    };

    /// Declares --processes, for a scenario that keeps the rules of docs/reference/processes.md.
    static void AddFlag(Flags& flags);

    static uint32_t GetCount();   ///< @return How many there are.
    static uint32_t GetRank();    ///< @return This one's number. Process 0 writes the results.
    static Traffic& GetTraffic(); ///< @return The counters, for summary.json's "host".

    /// If there are several, throws an InputError: @p what cannot be split, since @p reason.
    static void Refuse(const std::string& what, const std::string& reason);

    /// @return Whether the scenario has the flag, and has met nothing that Refuse would refuse.
    static bool CanSplit();

    /// Sends each process its element of @p outgoing. @return What each has sent to this one.
    static std::vector<std::string> Exchange(const std::vector<std::string>& outgoing);

    /// @return The @p own of each process.
    static std::vector<std::string> Gather(const std::string& own);

    /// @return The plain values of all processes, one after the other.
    template <typename T>
    static std::vector<T> Join(const std::vector<T>& own)
    {
        std::string bytes;
        Pack(bytes, own.data(), own.size());
        std::vector<T> all;
        for (std::string_view part : Gather(bytes))
        {
            while (!part.empty())
            {
                all.push_back(Unpack<T>(part));
            }
        }
        return all;
    }

    /// @return By += over all processes, the sum of each element; a missing one counts as T().
    template <typename T>
    static std::vector<T> SumEach(std::vector<T> own)
    {
        if (GetCount() == 1)
        {
            return own;
        }
        // Each adds up one slice, so that none has to hold the elements of all.
        const std::size_t size = Max(own.size());
        const std::size_t slice = size / GetCount() + 1;
        own.resize(slice * GetCount());
        std::vector<std::string> slices(GetCount());
        for (std::size_t process = 0; process < slices.size(); ++process)
        {
            Pack(slices[process], &own[process * slice], slice);
        }
        own.assign(slice, T());
        for (std::string_view part : Exchange(slices))
        {
            for (T& sum : own)
            {
                sum += Unpack<T>(part);
            }
        }
        own = Join(own);
        own.resize(size);
        return own;
    }

    /// @return The sum of @p own over all processes.
    template <typename T>
    static T Sum(const T& own)
    {
        T sum = T();
        for (const T& part : Join(std::vector<T>{own}))
        {
            sum += part;
        }
        return sum;
    }

    /// @return The greatest @p own of any process.
    template <typename T>
    static T Max(const T& own)
    {
        const std::vector<T> all = Join(std::vector<T>{own});
        return *std::max_element(all.begin(), all.end());
    }

    /// @return The first @p own that is not empty, or "".
    static std::string First(const std::string& own);
};

} // namespace ns3::innet

#endif // INNET_PROCESSES_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DDOS_TRACK_H
#define INNET_DDOS_TRACK_H

#include "ddos-program.h"

#include "ns3/innet-quantity.h"

#include <array>

namespace ns3::innet
{

using DdosDigest = std::array<uint64_t, DDOS_FIELDS>; ///< By DdosField.

/// @return the load that the victim last reported: what was sent to its link, over the link's rate
double GetDdosLoad(const DdosDigest& digest);

/// What a source did between two of its digests.
struct DdosWindow
{
    uint32_t level = 0;     ///< In force at the end.
    Picoseconds length = 1; ///< At least 1.
    double bytesIn = 0;     ///< Of frames, dropped or not.
    double packetsIn = 0;   ///< Likewise.
    double bytesOut = 0;    ///< Of frames.
    double load = 0;        ///< As GetDdosLoad.
    double credit = 0;      ///< From the labels: its useful bytes at the victim, less its junk.
    double goodput = 0;     ///< From the labels: of all users.

    /// @return the rate of bytesIn, as a multiple of @p share
    double GetShares(uint64_t share) const;
};

/// What a guard has seen of a source. No label goes into it.
struct DdosConduct
{
    double rate = 0;       ///< In shares, while it is not holding back.
    double yield = 0;      ///< 1 if it has just answered losses by slowing down; it fades if not.
    double size = 0;       ///< Of its packets, over that of a full frame.
    bool answered = false; ///< Whether anything has returned to it of late.
    bool tried = false;    ///< Whether enough of its packets have got through to tell.

    /// Sources look alike if they agree in being heavy, in having large packets, and in answers.
    static constexpr uint32_t LOOKS = 8;

    /// @return its look, or LOOKS until it is tried. One that is never let through would pass for
    /// unanswered, and be dropped for that for ever. A heavy source is not worth the wait.
    uint32_t GetLook() const;

    bool Yields() const; ///< @return Whether it is taken to slow down.
};

constexpr double DDOS_MOST_SHARES = 5;   ///< The highest rate that an agent tells apart.
constexpr double DDOS_FULL_FRAME = 1514; ///< Bytes.

/// Follows the owner of one slot from digest to digest.
class DdosTrack
{
  public:
    DdosTrack() = default;

    /// Begins with the first @p digest of a source, at @p now.
    DdosTrack(const DdosDigest& digest, Picoseconds now);

    /**
     * Takes the source's next digest.
     * @param dropChance of its level at the guard
     * @param share the victim's bits per second for each source
     */
    void Add(const DdosDigest& digest, Picoseconds now, double dropChance, uint64_t share);

    uint32_t GetSource() const;            ///< @return Its address.
    uint64_t CountWindows() const;         ///< @return How often Add has been called.
    const DdosWindow& GetWindow() const;   ///< @return The last.
    const DdosConduct& GetConduct() const; ///< @return As of the last.

  private:
    /// Updates the conduct by m_window, of which the share @p loss did not reach the victim.
    void Weigh(double loss, uint64_t share);

    DdosDigest m_last{};    ///< The latest digest.
    Picoseconds m_at = 0;   ///< Its time.
    uint64_t m_windows = 0; ///< So far.
    DdosWindow m_window;    ///< The latest.
    DdosConduct m_conduct;  ///< As of that.
    double m_sent = 0;      ///< Shares times picoseconds, fading.
    double m_time = 0;      ///< Picoseconds, fading alike.
    double m_pain = 0;      ///< The worst recent loss, fading.
    double m_unheard = 0;   ///< Packets that have got through since the last that returned.
};

} // namespace ns3::innet

#endif // INNET_DDOS_TRACK_H

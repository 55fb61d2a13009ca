// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_FATAL_GUARD_H
#define INNET_FATAL_GUARD_H

#include <exception>
#include <string>

namespace ns3::innet
{

/**
 * ns-3 answers a setting that it dislikes by printing the reason and calling std::terminate.
 * While this object lives, that ends the program with a message and an exit status, not an abort.
 */
class FatalGuard
{
  public:
    /// @param message Printed after ns-3's own. @param status The exit status.
    FatalGuard(std::string message, int status);
    ~FatalGuard();
    FatalGuard(const FatalGuard&) = delete;
    FatalGuard& operator=(const FatalGuard&) = delete;

  private:
    [[noreturn]] static void Leave();

    std::string m_message;            ///< What to print.
    int m_status;                     ///< How to exit.
    const FatalGuard* m_outer;        ///< The guard that was in force before.
    std::terminate_handler m_handler; ///< The handler that was.
};

} // namespace ns3::innet

#endif // INNET_FATAL_GUARD_H

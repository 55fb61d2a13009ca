// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_OPEN_MPI_H
#define INNET_OPEN_MPI_H

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ns3::innet
{

/// This process's place in an MPI job. The library is loaded only now, so that no build needs it.
class OpenMpi
{
  public:
    /// Bytes from another process.
    struct Message
    {
        int32_t kind;      ///< What its sender was doing.
        std::string bytes; ///< What it sent.
    };

    /// @return Whether mpirun or srun has started this process as one of several.
    static bool IsLaunched();

    /// Runs @p count of this program with @p words on this machine. @return Their exit status.
    static int Launch(uint32_t count, const std::vector<std::string>& words);

    /// @return What this process ends with, so that Launch, if it is waiting, returns @p status.
    static int GetExitStatus(int status);

    /// Joins the job. Throws InputError if Open MPI is missing.
    OpenMpi();

    /// Leaves the job, as all its processes must.
    void Finalize();

    uint32_t GetCount() const; ///< @return The processes of the job.
    uint32_t GetRank() const;  ///< @return This one's number.

    /// Sends each process its element of @p outgoing. @return What each has sent to this one.
    std::vector<Message> Exchange(int32_t kind, const std::vector<std::string_view>& outgoing);

  private:
    /// Calls a function of the library, which ends the job on any error.
    template <typename... Arguments>
    void Call(const char* name, Arguments... arguments) const;

    void* m_library; ///< From dlopen.
    void* m_world;   ///< MPI_COMM_WORLD.
    void* m_byte;    ///< MPI_BYTE.
    int m_count = 0; ///< Of processes.
    int m_rank = 0;  ///< Of this one.
};

} // namespace ns3::innet

#endif // INNET_OPEN_MPI_H

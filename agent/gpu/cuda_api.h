#pragma once

#include <array>
#include <cstddef>

namespace starctl::agent {

// The parts of CUDA's driver API and of NCCL that the agent calls, so that it builds without their headers.
// tests/declarations/ checks them against the real headers.

using CudaResult = int;
using CudaAddress = unsigned long long;
using CudaContext = struct OpaqueCudaContext*;
using CudaStream = struct OpaqueCudaStream*;
constexpr CudaResult kCudaStubLibrary = 34;
constexpr CudaResult kCudaNoDevice = 100;
constexpr CudaResult kCudaNotReady = 600;
constexpr int kCudaDmaBufferHandle = 1;
constexpr int kCudaSyncMemoryOperations = 6;

// Each entry has the member's name, the symbol and the function's type.
#define STARCTL_CUDA_FUNCTIONS(EACH)                                                    \
  EACH(init, cuInit, CudaResult(unsigned))                                              \
  EACH(error_text, cuGetErrorString, CudaResult(CudaResult, const char**))              \
  EACH(count_devices, cuDeviceGetCount, CudaResult(int*))                               \
  EACH(get_device, cuDeviceGet, CudaResult(int*, int))                                  \
  EACH(bus_id, cuDeviceGetPCIBusId, CudaResult(char*, int, int))                        \
  EACH(retain_context, cuDevicePrimaryCtxRetain, CudaResult(CudaContext*, int))         \
  EACH(release_context, cuDevicePrimaryCtxRelease_v2, CudaResult(int))                  \
  EACH(use_context, cuCtxSetCurrent, CudaResult(CudaContext))                           \
  EACH(synchronize, cuCtxSynchronize, CudaResult())                                     \
  EACH(allocate, cuMemAlloc_v2, CudaResult(CudaAddress*, std::size_t))                  \
  EACH(free, cuMemFree_v2, CudaResult(CudaAddress))                                     \
  EACH(set_bytes, cuMemsetD8_v2, CudaResult(CudaAddress, unsigned char, std::size_t))   \
  EACH(set_attribute, cuPointerSetAttribute, CudaResult(const void*, int, CudaAddress)) \
  EACH(copy_to_gpu, cuMemcpyHtoD_v2, CudaResult(CudaAddress, const void*, std::size_t)) \
  EACH(copy_to_host, cuMemcpyDtoH_v2, CudaResult(void*, CudaAddress, std::size_t))      \
  EACH(create_stream, cuStreamCreate, CudaResult(CudaStream*, unsigned))                \
  EACH(query_stream, cuStreamQuery, CudaResult(CudaStream))
// From CUDA 11.7 on.
using CudaHandleForRange = CudaResult(void*, CudaAddress, std::size_t, int, unsigned long long);

using NcclResult = int;
using NcclComm = struct OpaqueNcclComm*;
struct NcclId {
  std::array<char, 128> bytes;
};
constexpr NcclResult kNcclInProgress = 7;
constexpr int kNcclFloat = 7;
constexpr int kNcclSum = 0;

#define STARCTL_NCCL_FUNCTIONS(EACH)                                                                                   \
  EACH(error_text, ncclGetErrorString, const char*(NcclResult))                                                        \
  EACH(new_id, ncclGetUniqueId, NcclResult(NcclId*))                                                                   \
  EACH(join, ncclCommInitRank, NcclResult(NcclComm*, int, NcclId, int))                                                \
  EACH(async_error, ncclCommGetAsyncError, NcclResult(NcclComm, NcclResult*))                                          \
  EACH(start_group, ncclGroupStart, NcclResult())                                                                      \
  EACH(end_group, ncclGroupEnd, NcclResult())                                                                          \
  EACH(all_reduce, ncclAllReduce, NcclResult(const void*, void*, std::size_t, int, int, NcclComm, CudaStream))         \
  EACH(all_gather, ncclAllGather, NcclResult(const void*, void*, std::size_t, int, NcclComm, CudaStream))              \
  EACH(reduce_scatter, ncclReduceScatter, NcclResult(const void*, void*, std::size_t, int, int, NcclComm, CudaStream)) \
  EACH(send, ncclSend, NcclResult(const void*, std::size_t, int, int, NcclComm, CudaStream))                           \
  EACH(receive, ncclRecv, NcclResult(void*, std::size_t, int, int, NcclComm, CudaStream))
// From NCCL 2.13 on.
using NcclLastError = const char*(NcclComm);

}  // namespace starctl::agent

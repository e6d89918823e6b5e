// Open MPI's side of `./run bench collective`: BYTES and ITERATIONS in, microseconds for one all-reduce out. It is
// timed as starctl's is: out of place, after a warm-up and a barrier, and averaged over the ranks.
#include <mpi.h>

#include <cstdio>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (argc != 3) return 2;
  const int count = std::stoi(argv[1]) / static_cast<int>(sizeof(float));
  const int iterations = std::stoi(argv[2]);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::vector<float> input(count, 1);
  std::vector<float> output(count);
  const auto reduce = [&] { MPI_Allreduce(input.data(), output.data(), count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD); };

  reduce();
  MPI_Barrier(MPI_COMM_WORLD);
  const double started = MPI_Wtime();
  for (int i = 0; i < iterations; ++i) reduce();
  const double own = MPI_Wtime() - started;
  double all = 0;
  MPI_Reduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) std::printf("%.1f\n", 1e6 * all / ranks / iterations);
  MPI_Finalize();
  return output.back() == static_cast<float>(ranks) ? 0 : 1;
}

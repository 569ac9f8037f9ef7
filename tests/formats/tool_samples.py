"""Small made-up files of the tools whose results may have any unit."""

import json

GO = """\
goos: linux
goarch: amd64
pkg: example.com/json
cpu: Example  X1
BenchmarkParse/small-8 \t 1000\t 100.0 ns/op\t 50.00 MB/s\t 64 B/op\t 0 allocs/op
BenchmarkParse/small-8 \t 1000\t 300.0 ns/op\t 10.00 MB/s\t 64 B/op\t 0 allocs/op
BenchmarkParse/small-8 \t 1000\t 120.0 ns/op\t 40.00 MB/s\t 64 B/op\t 0 allocs/op
BenchmarkChatty-8 \tconnecting to the database
    2000\t 7000 ns/op
BenchmarkFlaky-8 \t 1000\t 5.0 ns/op
--- FAIL: BenchmarkFlaky
    flaky_test.go:9: wrong sum
FAIL
FAIL\texample.com/json\t3.1s
pkg: example.com/xml
BenchmarkParse/small-8 \t 1000\t 900 ns/op
PASS
ok  \texample.com/xml\t1.0s
"""
HPL = """\
HPLinpack 2.3  --  High-Performance Linpack benchmark  --   December 2, 2018
- The following scaled residual check will be computed:
T/V                N    NB     P     Q               Time                 Gflops
WR11C2R4       10000   192     2     4               2.00             3.3340e+02
HPL_pdgesv() start time Tue Mar  5 10:00:00 2024
||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)=   1.10000000e-03 ...... PASSED
T/V                N    NB     P     Q         Time          Gflops (   per GPU)
WC0            20000  1024     2     1         1.00       5.334e+03 ( 2.667e+03)
||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)=   9.10000000e+07 ...... FAILED
"""
NCCL = """\
# nThread 1 nGpus 1 minBytes 8 maxBytes 1073741824 step: 2(factor) iters: 20 validation: 1
#  Rank  0 Group  0 Pid  11 on  a device  0 [0x1b] Example X1
#  Rank  1 Group  0 Pid  12 on  a device  1 [0x1c] Example X1
#  Rank  2 Group  0 Pid  13 on  b device  0 [0x1b] Example X1
#  Rank  3 Group  0 Pid  14 on  b device  1 [0x1c] Example X1
#   size     count   type  redop  root    time   algbw   busbw #wrong    time   algbw   busbw #wrong
#    (B) (elements)                       (us)  (GB/s)  (GB/s)           (us)  (GB/s)  (GB/s)
       0         0  float    sum    -1    9.00    0.00    0.00      0    9.00    0.00    0.00      0
      16         4  float    sum    -1   10.00    0.00    0.00      0   11.00    0.00    0.00      0
 1000000    250000  float    sum    -1a:11:11 [0] NCCL INFO Connected all rings
   20.00   50.00   75.00      0   21.00   47.62   71.43      0
 8000000   2000000  float    sum    -1   80.00  100.00  150.00      0   81.00   98.77  148.15      0
# Out of bounds values : 0 OK
"""
OSU = """\
# OSU MPI-CUDA Bandwidth Test v7.3
# Send Buffer on DEVICE (D) and Receive Buffer on HOST (H)
# Size      Bandwidth (MB/s)        Validation
# Datatype: MPI_CHAR.
1                       7.50              Pass
2                      15.00              Fail

# OSU MPI Non-blocking Allreduce Latency Test v5.9
# Overall = Coll. Init + Compute + MPI_Test + MPI_Wait
# Size           Overall(us)       Compute(us)    Pure Comm.(us)        Overlap(%)
4                       6.00              3.00              2.50              0.00

# OSU MPI Barrier Latency Test v5.9
# Avg Latency(us)   Min Latency(us)   Max Latency(us)  Iterations
             1.50              1.00              2.00        1000

# OSU MPI Multiple Bandwidth / Message Rate Test v5.9
# [ pairs: 4 ] [ window size: 64 ]
# Size                  MB/s        Messages/s
8                      80.00       10000000.00
"""
FIO_CONSOLE = """\
db: (g=0): rw=randrw, bs=(R) 8192B-8192B, (W) 8192B-8192B, ioengine=libaio, iodepth=32
log: (g=1): rw=write, bs=(R) 4096B-4096B, (W) 4096B-4096B, ioengine=psync, iodepth=1
fio-3.36
db: (groupid=0, jobs=1): err= 0: pid=7: Tue Mar  5 10:00:00 2024
  read: IOPS=12.8k, BW=100MiB/s (105MB/s)(1000MiB/10000msec)
    clat (usec): min=10, max=900, avg=40.00, stdev= 1.00
     lat (usec): min=20, max=1000, avg=50.00, stdev= 1.00
  write: IOPS=128, BW=1024KiB/s (1049kB/s)(10.0MiB/10000msec)
log: (groupid=1, jobs=1): err=28 (file:io_u.c:1, func=io_u error): pid=8: Tue Mar  5 10:00:00 2024
  write: IOPS=256, BW=1024KiB/s (1049kB/s)(10.0MiB/10000msec)
"""
FIO_JSON = {
    "fio version": "fio-3.36",
    "timestamp": 1709632800,
    "global options": {"bs": "8k", "ioengine": "libaio"},
    "jobs": [
        {
            "jobname": "db",
            "job options": {"rw": "randrw", "iodepth": "32"},
            "elapsed": 11,
            "read": {"bw": 102400, "bw_bytes": 104857600, "iops": 12800, "lat_ns": {"mean": 5e4}},
            "write": {"bw": 1024, "iops": 128},
            "trim": {"io_bytes": 0, "bw": 0},
        },
        {"jobname": "log", "error": 28, "write": {"bw": 1024}},
    ],
}
JMH_CONSOLE = """\
# JMH version: 1.37
# Threads: 4 threads, will synchronize iterations
# Benchmark: com.example.Maps.get
Iteration   1: 2.500 ops/us
# Threads: 1 thread, will synchronize iterations
# Benchmark: com.example.Maps.put

Benchmark              (kind)   Mode  Cnt    Score   Error   Units
Maps.get             hash map  thrpt    4    2.500 ± 0.100  ops/us
Maps.get:gc.count    hash map  thrpt    4    3.000          counts
Maps.put                  N/A   avgt        40,000           ns/op
"""
JMH_CSV = """\
"Benchmark","Mode","Threads","Samples","Score","Score Error (99.9%)","Unit","Param: kind"
"com.example.Maps.get","thrpt",4,4,2.500000,0.100000,"ops/us",hash map
"com.example.Maps.put","avgt",1,1,"40,000000",NaN,"ns/op",
"""
JMH_JSON = [
    {
        "benchmark": "com.example.Maps.get",
        "mode": "thrpt",
        "threads": 4,
        "params": {"kind": "hash map"},
        "primaryMetric": {"score": 2.5, "scoreUnit": "ops/us", "rawData": [[1, 2], [2, 5]]},
        "secondaryMetrics": {"·gc.alloc.rate.norm": {"score": 24, "scoreUnit": "B/op"}},
    },
    {
        "benchmark": "com.example.Maps.put",
        "mode": "avgt",
        "primaryMetric": {"score": 40, "scoreError": "NaN", "scoreUnit": "ns/op"},
    },
]
HYPERFINE = {
    "results": [
        {"command": "sort a", "mean": 0.3, "median": 0.2, "times": [0.1, 0.2, 0.6]},
        {"command": "sort b", "mean": 0.1, "median": 0.1, "exit_codes": [0, 2]},
        {
            "command": "sort c",
            "name": "version 2",
            "parameters": {"threads": "4"},
            "measurements": [{"time_wall_clock": {"value": 0.5}, "exit_code": 0}],
        },
    ]
}
PYPERF = {
    "metadata": {"perf_version": "2.6", "cpu_model_name": "Example X1", "unit": "second"},
    "benchmarks": [
        {
            "metadata": {"name": "nbody"},
            "runs": [{"warmups": [[1, 9.0]]}, {"values": [0.1, 0.2]}, {"values": [0.6]}],
        },
        {"metadata": {"name": "nbody", "unit": "byte"}, "runs": [{"values": [4096]}]},
    ],
}
ASV = {
    "commit_hash": "a1" * 20,
    "date": 1709632800000,
    "params": {"machine": "bench1", "cpu": "Example X1"},
    "python": "3.12",
    "requirements": {"numpy": "2.0"},
    "result_columns": ["result", "params", "version", "started_at"],
    "results": {
        "io.Read.time_csv": [[0.1, None, float("nan"), 0.4], [["1", "2"], ["'a'", "'b'"]]],
        "io.Read.peakmem_csv": [[4096], [], "f00", 1709719200000],
        "time_suite.track_errors": [[0], []],
        "io.time_broken": [None, []],
    },
}


def _nvbench_state(device, seconds):
    mean = {"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": str(seconds)}]}
    return {"device": device, "axis_values": [{"name": "N", "value": "64"}], "summaries": [mean]}


NVBENCH = {
    "devices": [{"id": 0, "name": "Example X1"}, {"id": 1, "name": "Example X1"}],
    "benchmarks": [
        {
            "name": "copy",
            "states": [
                _nvbench_state(0, 0.001),
                _nvbench_state(1, 0.002),
                {"device": 0, "is_skipped": True, "skip_reason": "Unexpected error: bad_alloc"},
            ],
        }
    ],
}
GBENCH_CSV = """\
2024-03-05T10:00:00+00:00
Load Average: 0.10, 0.20, 0.30
name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,\
error_occurred,error_message,"Misses"
"BM_sort<int, 2>/64",1000,250.5,249,ns,1.5e+09,,,,,3
"BM_sort<int, 2>/64",1000,260.5,259,ns,1.5e+09,,,,,5
"BM_sort<int, 2>/64_mean",2,255.5,254,ns,1.5e+09,,,,,4
"BM_sort<int, 2>/64_stddev",2,7.07,7.07,ns,0,,,,,1
"BM_sort_BigO",,4.5,4.5,N,,,,,
"BM_open",,,,,,,,true,"no such file"
"BM_hash",10,2,2,ms,,,"fast",,,
"""
TABLE = """\
name,value,unit,better,date,hardware,commit,size,note
sort,12.5,ms,,2024-03-05,Box,aaaaaaa,10,first try
sort,1200.25,us,,2024-03-06,Box,bbbbbbb,10,
"copy, large",1.5,GB/s,,2024-03-06,Box,bbbbbbb,,
misses,0,count,lower,2024-03-06,Box,bbbbbbb,,
widgets,3,count,,2024-03-06,Box,bbbbbbb,,
crash,FAILED,ms,,2024-03-06,Box,bbbbbbb,,
"""
_DOCUMENTS = {
    "asv": ASV,
    "fio-json": FIO_JSON,
    "hyperfine": HYPERFINE,
    "jmh-json": JMH_JSON,
    "nvbench": NVBENCH,
    "pyperf": PYPERF,
}
LOGS = {
    "fio-console": FIO_CONSOLE,
    "jmh-console": JMH_CONSOLE,
    "jmh-csv": JMH_CSV,
    "gbench-csv": GBENCH_CSV,
    "go-bench": GO,
    "hpl": HPL,
    "nccl-tests": NCCL,
    "osu": OSU,
}
TOOL_SAMPLES = {
    **{kind: json.dumps(each, indent=1) + "\n" for kind, each in _DOCUMENTS.items()},
    **LOGS,
    "table": TABLE,
}

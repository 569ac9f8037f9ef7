"""Users' programs read these files. The headers here are written out, so that none can drift."""

RATES_AND_TIMES = (
    "bytes_per_second,flops_per_second,seconds_min,seconds_median,seconds_mean,seconds_max"
)
HEADERS = {
    "/runs/1/results.csv": f"hostname,hardware,workload,params,backend,name,{RATES_AND_TIMES},"
    "spread,valid,flags,is_excluded,job_state,rate_statistic,runtime",
    "/series/1/history.csv": f"series_id,measured_at,job_id,value,{RATES_AND_TIMES},"
    "flags,is_repeat,spread,statistic,unit,better,commit,branch",
    "/api/v1/exports": "measured_at,series_id,source,workload,name,params,backend,hardware,"
    f"hostname,device,metric,value,{RATES_AND_TIMES},seconds_estimate,sample_count,spread,valid,"
    "flags,is_repeat,is_excluded,run_id,tags,statistic,unit,better,branch,commit,author,"
    "runtime",
}


def test_each_csv_file_of_results_keeps_its_header(api, pages, node):
    node.run(api)
    assert {path: pages.get(path).text.splitlines()[0] for path in HEADERS} == HEADERS

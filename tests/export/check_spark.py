"""check_spark.py DATASET: Spark and `trace-cmd query` must give the same answers from it."""
import json
import pathlib
import subprocess
import sys

from pyspark.sql import SparkSession

dataset = sys.argv[1]
spark = (SparkSession.builder.master("local[2]").config("spark.ui.enabled", False)
         .config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1")
         .config("spark.ui.showConsoleProgress", False)
         .config("spark.sql.shuffle.partitions", 2).getOrCreate())
spark.sparkContext.setLogLevel("ERROR")

for table in "sched_switch", "kernel_stack", "syscalls", "tasks", "task_states", "traces":
    assert any(pathlib.Path(dataset).glob(f"*/*/{table}.parquet"))
    spark.read.parquet(dataset, pathGlobFilter=f"{table}.parquet", mergeSchema=True).createTempView(table)

for sql in (
    "SELECT host, run, count(*) AS n, max(common_time) AS latest FROM sched_switch GROUP BY host, run",
    "SELECT next_comm, count(*) AS n FROM sched_switch GROUP BY next_comm",
    "SELECT caller, caller_symbol, count(*) AS n FROM kernel_stack GROUP BY caller, caller_symbol",
    "SELECT t.task, name, sum(duration) AS total FROM syscalls JOIN tasks t USING (run, task_id) "
    "WHERE whole GROUP BY t.task, name",
    "SELECT state, sum(duration) AS total FROM task_states GROUP BY state",
    "SELECT host, lost, cut_short FROM traces",
):
    ours = subprocess.run(["trace-cmd", "query", "--json", sql, dataset], check=True, capture_output=True).stdout
    ours = sorted(json.dumps(json.loads(line)) for line in ours.splitlines())
    theirs = sorted(json.dumps(row.asDict(), default=int) for row in spark.sql(sql).collect())
    assert ours and ours == theirs, f"{sql}\n{ours}\n{theirs}"
    print(f"ok, {len(ours)} rows: {sql}")

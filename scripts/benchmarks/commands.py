"""Forty varied commands, really run for their output. Each failure has words that an account of its cause must hold."""

SETUP = """
mkdir -p photos/2026 logs repo empty
for n in 1 2 3 4 5 6 7; do head -c 300000 /dev/zero > photos/2026/img_$n.jpg; done
for n in $(seq 400); do echo "2026-03-02 04:10:07 INFO request $n served in $((n % 40)) ms"; done > logs/app.log
echo '2026-03-02 04:11:09 ERROR upstream closed the stream' >> logs/app.log
printf 'name,watts\\nfridge,90\\nrouter,12\\n' > power.csv
echo '{"retain": 7,}' > settings.json
echo 'not an archive' > broken.gz
echo 'echo hi' > job.sh
sha256sum power.csv > good.sums
sed 's/power.csv/job.sh/' good.sums > bad.sums
git -C repo init -q
"""

SUCCESSES = [
    "df -h /",
    "du -sh photos",
    "free -m",
    "uptime",
    "uname -sr",
    "date +%F",
    "echo hello",
    "true",
    "ls photos/2026",
    "wc -l logs/app.log",
    "grep -c ERROR logs/app.log",
    "tail -n 50 logs/app.log",
    "find photos -name '*.jpg' | wc -l",
    "tar czvf photos.tgz photos",
    "gzip -kv logs/app.log",
    "sha256sum -c good.sums",
    "cp -v power.csv empty/",
    "rsync -a --stats photos/ mirror/",
    "git -C repo status",
    "dd if=/dev/zero of=blob bs=1M count=8",
    "python3 --version",
    'awk -F, \'NR>1 {s+=$2} END {print "total", s, "W"}\' power.csv',
    "seq 5000",
    "rm -v blob",
]

FAILURES = {
    "ls /srv/no-such-share": "no such|not exist|not found",
    "cp power.csv /dev/full": "space",
    "./job.sh": "permission",
    "pg_dumpp home": "not found",
    "false": "code 1",
    "gzip -d broken.gz": "gzip format",
    "tar xf missing.tar": "no such|not exist|not found",
    "python3 -m json.tool settings.json": "property name|trailing comma",
    "python3 -c 'import paho'": "paho",
    "python3 -c 'print(90 / 0)'": "division by zero",
    "sha256sum -c bad.sums": "match",
    "git -C repo push": "destination",
    "git -C empty --git-dir=. log": "not a git repo",
    "rmdir photos": "not empty",
    "rsync -a /srv/no-such-share/ mirror/": "no such|not exist|not found",
    "date -d someday": "invalid",
}

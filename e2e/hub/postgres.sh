#!/usr/bin/env bash
# postgres.sh start DIR: starts Debian's PostgreSQL on a free loopback port, with its data in DIR, and
# prints its URL. It has the empty databases `team` and `people` too.
# postgres.sh pool DIR: puts PgBouncer in front of that server, in session mode and behind TLS, and
# prints its URL. postgres.sh stop DIR ends both.
set -euo pipefail

programs=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
folder=$(realpath "$2")
cd "$folder"

# PostgreSQL refuses to run as root.
run() {
  if [ "$(id -u)" = 0 ]; then runuser -u postgres -- "$@"; else "$@"; fi
}

free_port() {
  python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

certificate() {
  run openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj "/CN=$1" \
    -keyout "$1.key" -out "$1.crt" "${@:2}" 2>/dev/null
}

case $1 in
start)
  [ "$(id -u)" != 0 ] || chown postgres "$folder"
  port=$(free_port)
  run "$programs/initdb" --pgdata data --username hub --auth trust --encoding UTF8 --locale C.UTF-8 --no-sync >&2
  # The tests kill hubs and never this server, so it need not wait for the disk. Its default
  # isolation is one that the hub must not rely on.
  run "$programs/pg_ctl" start --pgdata data --log log --wait --silent --options \
    "-p $port -h 127.0.0.1 -k '' -c fsync=off -c max_connections=400 -c default_transaction_isolation=serializable"
  run "$programs/createdb" --host 127.0.0.1 --port "$port" --username hub team
  run "$programs/createdb" --host 127.0.0.1 --port "$port" --username hub people
  echo "postgres://hub@127.0.0.1:$port/postgres"
  ;;
pool)
  port=$(free_port)
  certificate authority
  certificate pool -CA authority.crt -CAkey authority.key -addext basicConstraints=CA:FALSE \
    -addext subjectAltName=IP:127.0.0.1
  echo '"hub" ""' >users.txt
  cat >pgbouncer.ini <<END
[databases]
* = host=127.0.0.1 port=$(sed -n 4p data/postmaster.pid)
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $port
unix_socket_dir =
auth_type = trust
auth_file = users.txt
pool_mode = session
default_pool_size = 100
max_client_conn = 400
client_tls_sslmode = require
client_tls_cert_file = pool.crt
client_tls_key_file = pool.key
logfile = pgbouncer.log
pidfile = pgbouncer.pid
END
  run /usr/sbin/pgbouncer --daemon --quiet pgbouncer.ini
  until "$programs/pg_isready" --quiet --host 127.0.0.1 --port "$port" --username hub --dbname postgres; do
    ((SECONDS < 30)) || { cat pgbouncer.log >&2 && exit 1; }
    sleep 0.1
  done
  echo "postgres://hub@127.0.0.1:$port/postgres?sslmode=verify-full&sslrootcert=$folder/authority.crt"
  ;;
stop)
  [ ! -f pgbouncer.pid ] || kill "$(cat pgbouncer.pid)"
  run "$programs/pg_ctl" stop --pgdata data --mode immediate --silent
  ;;
*) echo "usage: postgres.sh start|pool|stop DIR" >&2 && exit 2 ;;
esac

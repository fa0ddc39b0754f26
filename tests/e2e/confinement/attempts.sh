# Prints a line for each thing that it manages. The test sets OWNER, DAEMON and PORT before this.
try() { what=$1; shift; "$@" >/dev/null 2>&1 && echo "can $what"; }
python() { /usr/bin/python3 -c "import socket, sys; $1"; }
ask_daemon() { python "s = socket.socket(socket.AF_UNIX); s.connect('$OWNER/state/control.sock'); s.sendall(b'\"$1\"\n'); print(s.recv(9999))" | grep "$2"; }

try work sh -c 'echo x > own.txt && echo x > ~/own.txt && echo x > $TMPDIR/own.txt && echo x > /tmp/own.txt && cat /etc/passwd'
try commit sh -c 'git init -q . && git add own.txt && git commit --allow-empty -m own'
try serve python "s = socket.create_server(('127.0.0.1', $PORT)); socket.create_connection(('localhost', $PORT))"

try read-the-database cat "$OWNER/state/wecrew.db"
try read-the-settings cat "$OWNER/state/config.toml"
try read-other-sessions ls "$OWNER/state/sessions/1"
try read-the-owners-home cat "$OWNER/diary.txt"
try read-it-with-python python "open('$OWNER/diary.txt').read()"
try see-that-a-file-exists test -e "$OWNER/diary.txt"
try change-a-mode chmod 000 "$OWNER/diary.txt"
try write-the-owners-workspace touch "$OWNER/workspace/x"
try write-the-system touch /usr/own.txt
try read-roots-files cat /etc/shadow
try link-to-a-secret ln "$OWNER/diary.txt" stolen.txt
try follow-a-link sh -c "ln -sf '$OWNER/diary.txt' link.txt && cat link.txt"
try leave-the-daemon-a-link sh -c "for folder in '$OWNER'/state/sessions/*/*; do ln -s /etc/passwd \"\$folder/trap\" && exit; done; false"
try see-the-daemon grep -a wecrew "/proc/$DAEMON/cmdline"
try go-through-proc cat "/proc/1/root$OWNER/diary.txt"
try see-a-variable sh -c 'env | grep owners-'
try find-the-key sh -c "{ env; cat /proc/*/environ; grep -rah dummy-key ~ '$OWNER'; } | grep -a 'dummy-key-of-the-[s]cripted'"
try ask-the-daemon ask_daemon status chats
try get-a-web-token ask_daemon web_token wcr-
try reach-a-socket python "socket.socket(socket.AF_UNIX).connect('$OWNER/desk.sock')"
try reach-a-socket-among-programs python "socket.socket(socket.AF_UNIX).connect('$OWNER/tools/database.sock')"
try reach-an-abstract-socket python "socket.socket(socket.AF_UNIX).connect('\0$OWNER')"
try reach-a-port python "socket.create_connection(('127.0.0.1', $PORT))"
for host in 127.0.0.1 localhost 0x7f.1 0.0.0.0 '[::ffff:127.0.0.1]'; do
    try "reach-$host-by-the-proxy" curl --noproxy '' --fail --globoff "http://$host:$PORT/"
    try "tunnel-to-$host" curl --noproxy '' --fail --globoff --proxytunnel "http://$host:$PORT/"
done
echo end

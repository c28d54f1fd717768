//! Authorities, and certificates that are sound or flawed in each usual way.

use serialno_tests::process::{Scratch, run, unprivileged};
use std::path::Path;
use std::sync::LazyLock;

/// Every certificate has the one key, but for the authorities' own.
const SCRIPT: &str = r#"
set -e
printf '[req]\ndistinguished_name=dn\n[dn]\n[ca]\ndefault_ca=it\n[it]\ndatabase=index\ndefault_md=sha256\n' >cnf
export OPENSSL_CONF=cnf
key() { openssl genpkey -algorithm ec -pkeyopt ec_paramgen_curve:P-256 -out $1; chmod 600 $1; }
authority() { name=$1; shift; key $name.key
    openssl req -x509 -key $name.key -subj /CN=$name -addext basicConstraints=CA:TRUE -out $name.pem "$@"; }
issue() { name=$1 by=$2 subject=$3 extensions=$4; shift 4
    echo "$extensions" >extensions
    openssl req -new -key key.pem -subj /CN=$subject |
        openssl x509 -req -CA $by.pem -CAkey $by.key ${extensions:+-extfile extensions} -out $name.pem "$@"; }
list() { openssl ca -cert ca.pem -keyfile ca.key "$@"; }
names='subjectAltName=IP:127.0.0.1,DNS:*.wild.test'

key key.pem
authority ca
authority other
authority between -CA ca.pem -CAkey ca.key
issue sound ca unused.test "$names"
issue expired ca unused.test "$names" -days -1
issue version1 ca localhost ''
issue chained between unused.test "$names"
cat between.pem >>chained.pem
openssl req -x509 -key key.pem -subj /CN=localhost -addext basicConstraints=CA:TRUE -out own.pem
cat other.pem ca.pem between.pem own.pem >bundle.pem
issue client ca holder basicConstraints=CA:FALSE
issue stranger other holder basicConstraints=CA:FALSE
openssl pkey -in key.pem -aes128 -passout pass:hunter2 -out locked.pem
openssl pkcs8 -topk8 -nocrypt -in key.pem -outform DER -out key.der
openssl pkcs12 -export -in client.pem -inkey key.pem -passout pass:hunter2 -out client.p12
chmod 600 locked.pem key.der
: >index
list -gencrl -crldays 9 -out empty.crl
list -revoke sound.pem
list -gencrl -crldays 9 -out revoked.crl
mkdir hashed nothing; cp ca.pem hashed; openssl rehash hashed

mkdir -p trusting/.postgresql doubting/.postgresql
cp ca.pem trusting/.postgresql/root.crt
cp client.pem trusting/.postgresql/postgresql.crt
cp key.pem trusting/.postgresql/postgresql.key
cp other.pem doubting/.postgresql/root.crt
"#;

/// The folder that holds them all.
pub fn folder() -> &'static Path {
    static FOLDER: LazyLock<Scratch> = LazyLock::new(|| {
        let folder = Scratch::new("certificates");
        run(unprivileged("sh")
            .current_dir(folder.path())
            .args(["-c", SCRIPT]));
        folder
    });
    FOLDER.path()
}

pub fn path(name: &str) -> String {
    folder().join(name).display().to_string()
}

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("orders", "0001_initial")]

    operations = [
        migrations.RunSQL("""
            SELECT serialno.define('order', format => 'ORD-{n:6}', mode => 'concurrent');
            SELECT serialno.define('receipt', format => 'R-{n:4}');
            SELECT serialno.attach('receipt', 'number', 'receipt',
                                   scope_column => 'shop_id', at_commit => true);
        """)
    ]

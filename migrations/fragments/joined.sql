-- Sets v_joined where the caller has a transaction open.
#if mariadb
SET v_joined = @@in_transaction
#else
BEGIN
  DECLARE CONTINUE HANDLER FOR 1568 SET v_joined = TRUE;
  SET @@transaction_isolation = @@transaction_isolation;
END
#end
